site_name: wekabridge
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
watch: [CHANGELOG.md, wekabridge]
hooks: [scripts/mkdocs_hooks.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]
extra_css: [assets/site.css]
extra:
  polyfills: [assets/iframe-worker.js]  # Without this, the offline plugin loads one from the network.

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # GitHub's anchors

plugins:
  - offline
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            filters: ["!^_"]
            merge_init_into_class: true  # The pages disable it for classes whose constructor is internal.
            separate_signature: true
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Tutorials:
      - tutorials/thesis.md
      - tutorials/weka.md
      - tutorials/batch.md
      - tutorials/embeddings.md
  - Guides:
      - experiments.md
      - report.md
      - batch.md
      - corpora.md
      - terms.md
      - arff.md
      - clustering.md
      - classifying.md
      - weka.md
      - python.md
      - scripting.md
  - Reference:
      - method.md
      - measures.md
      - scores.md
      - engines.md
      - formats.md
      - reproduction.md
      - performance.md
      - commands.md
      - API:
          - Overview: api/index.md
          - api/experiments.md
          - api/pages.md
          - api/clustering.md
          - api/classification.md
          - api/tables.md
          - api/texts.md
          - api/measures.md
          - api/estimators.md
          - api/errors.md
  - Changelog: CHANGELOG.md
  - Development: development.md

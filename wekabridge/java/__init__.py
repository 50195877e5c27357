"""The Java runtime, the JVM bridge, and WEKA's command line."""

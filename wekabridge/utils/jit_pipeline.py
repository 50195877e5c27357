"""A Numba pipeline that leaves a helper's LLVM module to be optimised and compiled as part of each kernel.

By default, Numba optimises each helper and generates its machine code, and then does both again in every caller up the
chain. This module overrides private methods, so `jit` imports it only with the Numba versions that it was tested on.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkOnlyLibrary(JITCodeLibrary):
    codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # It would write to a variable in the machine code.

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class HelperCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()

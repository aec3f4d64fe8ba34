"""Numba's compiler, without the work that our code does not need.

Numba optimises each helper and makes machine code of it, and does both again in each caller, at
every level of calls. Ours are all inlined, so only the kernel at the top needs either.
"""

from types import SimpleNamespace
from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler, compiler_machinery, typed_passes, untyped_passes

from dinocards._engine.numba.llvm.lowering import ShortLowering

_NEEDLESS = (
    untyped_passes.WithLifting,  # for `with objmode`
    typed_passes.NopythonRewrites,  # for expressions of whole arrays, which would allocate
    typed_passes.IRLegalization,  # it marks where to count references, and we count none
)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):
    _name, lowering_class = "dinocards_lowering", ShortLowering


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """The passes over the whole module include these."""

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()  # noqa: SLF001
        passes.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """LLVM code that is only ever linked into a kernel."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # it has no memory for one

    def _optimize_final_module(self) -> None:
        """Just enough to make it short, since each caller gets a copy."""
        passes = binding.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(self._final_module, self._codegen._pass_builder())  # noqa: SLF001

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class KernelCompiler(compiler.CompilerBase):
    library: Any = _KernelLibrary

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        passes.passes = [
            (_Lowering if each is typed_passes.NativeLowering else each, name)
            for each, name in passes.passes
            if each not in _NEEDLESS
        ]
        passes.finalize()
        return [passes]


class HelperCompiler(KernelCompiler):
    library = _HelperLibrary

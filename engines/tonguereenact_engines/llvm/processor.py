"""The processor that code is made for, and LLVM's part in making and loading it."""

from dataclasses import dataclass
from functools import cache

from llvmlite import binding as llvm


@dataclass(frozen=True)
class Processor:
    triple: str
    name: str
    features: str

    @classmethod
    @cache
    def here(cls) -> "Processor":
        return cls(
            llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        )

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86")

    @property
    def lanes(self) -> int:
        """Floats in a vector."""
        features = self.features.split(",")
        return 16 if "+avx512f" in features else 8 if "+avx" in features else 4

    @property
    def registers(self) -> int:
        return 16 if self.is_x86 and self.lanes < 16 else 32

    @property
    def reads_halves(self) -> bool:
        """Whether one instruction widens float16."""
        return "+f16c" in self.features.split(",") or self.triple.startswith(("aarch64", "arm64"))

    def assemble(self, source: str) -> bytes:
        """LLVM's assembly language to an object file. The loops are tiled already, so few passes are run."""
        machine, module = self._machine(), llvm.parse_assembly(source, llvm.create_context())
        module.triple, module.data_layout = self.triple, str(machine.target_data)
        module.verify()
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        return machine.emit_object(module)

    def load(self, machine_code: bytes) -> llvm.ExecutionEngine:
        """Its functions stay in memory for as long as the result is kept."""
        module = llvm.parse_assembly("", llvm.create_context())
        module.triple = self.triple
        engine = llvm.create_mcjit_compiler(module, self._machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(machine_code))
        engine.finalize_object()
        return engine

    def _machine(self) -> llvm.TargetMachine:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(self.name, self.features, opt=2, jit=True)

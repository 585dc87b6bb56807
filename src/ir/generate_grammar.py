"""Joins opcodes.txt with SPIRV-Headers' grammars: generate_grammar.py GRAMMAR_DIR OUT_DIR writes op.hpp and tables."""
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

UNKNOWN_TRAITS = ["Effect", "Reads", "Writes", "Convergent"]
PLAIN_KINDS = {"Id": 0, "Literal": 1, "String": 2, "NestedOpcode": 3}
QUANTIFIERS = {None: "One", "?": "Optional", "*": "Any"}
ALL = 255

# What glslang writes and the packaged headers do not have yet.
NEWER_INSTRUCTIONS: list[Json] = [
    {"opname": "OpBitcastExtractEXT", "opcode": 4195,
     "operands": [{"kind": "IdResultType"}, {"kind": "IdResult"}, {"kind": "IdRef"}, {"kind": "IdRef"}]}]
NEWER_ENUMERANTS: dict[str, Json] = {
    "TensorAddressingOperands": {"enumerant": "DecodeVectorFunc", "value": 4, "parameters": [{"kind": "IdRef"}]}}


@dataclass
class Opcode:
    name: str
    origin: str = "Tepui"
    number: int = 0
    operands: list[Json] = field(default_factory=list)
    traits: list[str] = field(default_factory=lambda: UNKNOWN_TRAITS)
    signature: str = ""


def read_table(path: Path) -> dict[str, Opcode]:
    opcodes = {}
    traits, signature = "", ""
    for line in path.read_text().splitlines():
        if line.startswith("["):
            traits, _, signature = line.strip("[]").partition("|")
        elif not line.startswith("#"):
            for name, _, number in (word.partition("=") for word in line.split()):
                opcodes[name] = Opcode(name, "Newer" if number else "Tepui", int(number or 0), [], traits.split(),
                                       signature.strip())
    return opcodes


def add_grammar(opcodes: dict[str, Opcode], origin: str, instructions: list[Json]) -> None:
    by_number: dict[int, list[Json]] = {}
    for instruction in instructions:
        by_number.setdefault(instruction["opcode"], []).append(instruction)
    for number, synonyms in by_number.items():
        names = [name.removeprefix("Op") for each in synonyms for name in [each["opname"], *each.get("aliases", [])]]
        names.sort(key=lambda each: str(each).endswith("NV"))  # Older grammars put a vendor's name first.
        name = next((name for name in names if name in opcodes), names[0])
        opcode = opcodes.setdefault(name, Opcode(name))
        opcode.origin, opcode.number, opcode.operands = origin, number, synonyms[0].get("operands", [])
        if origin == "Glsl":
            opcode.operands = [{"kind": "IdResultType"}, {"kind": "IdResult"}, *opcode.operands]


class Tables:
    def __init__(self, kinds: list[Json]) -> None:
        self.enums = [kind for kind in kinds if "enumerants" in kind]
        self.kinds = {kind["kind"]: len(PLAIN_KINDS) + index for index, kind in enumerate(self.enums)}
        self.with_parameters = {"LiteralSpecConstantOpInteger"} | {
            kind["kind"] for kind in self.enums if any("parameters" in each for each in kind["enumerants"])}
        self.names: dict[str, int] = {}
        self.names_size = 0
        self.operands: list[str] = []

    def name(self, text: str) -> int:
        if text not in self.names:
            self.names[text] = self.names_size
            self.names_size += len(text) + 1
        return self.names[text]

    def kind(self, name: str) -> int:
        if name.startswith("Id") or name == "PairIdRefIdRef":
            return PLAIN_KINDS["Id"]
        special = {"LiteralString": "String", "LiteralSpecConstantOpInteger": "NestedOpcode"}
        return self.kinds.get(name, PLAIN_KINDS[special.get(name, "Literal")])

    def operand_list(self, operands: list[Json]) -> str:
        first = len(self.operands)
        for operand in operands:
            quantifier = "*" if operand["kind"] == "LiteralContextDependentNumber" else operand.get("quantifier")
            self.operands.append(f"{{OperandKind({self.kind(operand['kind'])}), Quantifier::{QUANTIFIERS[quantifier]}}}")
        return f"{{{first}, {len(operands)}}}"

    def are_ids(self, operands: list[Json]) -> list[bool]:
        return [self.kind(operand["kind"]) == PLAIN_KINDS["Id"] for operand in operands]

    def traits_row(self, opcode: Opcode) -> str:
        kinds = [operand["kind"] for operand in opcode.operands]
        traits = opcode.traits + ["HasType"] * ("IdResultType" in kinds) + ["HasResult"] * ("IdResult" in kinds)
        traits += ["DeclaresType"] * (opcode.name.startswith("Type") and "IdResult" in kinds)
        is_id = self.are_ids(opcode.operands)
        traits += ["IdsFirst"] * (is_id == sorted(is_id, reverse=True) and self.with_parameters.isdisjoint(kinds))
        return " | ".join(f"Trait::{trait}" for trait in traits) or "Trait()"

    def plain_literals(self, operands: list[Json]) -> int:
        """How many of the first operands are a word each, whose value has no say in what follows."""
        for count, operand in enumerate(operands):
            kind = operand["kind"]
            if self.kind(kind) == PLAIN_KINDS["Id"] or kind == "LiteralString" or kind in self.with_parameters:
                return count
            if operand.get("quantifier") == "*" or kind == "LiteralContextDependentNumber":
                return ALL
        return len(operands)

    def opcode_row(self, opcode: Opcode) -> str:
        operands = [operand for operand in opcode.operands if not operand["kind"].startswith("IdResult")]
        leading = (self.are_ids(operands) + [False]).index(False)
        plain = self.plain_literals(operands[leading:])
        required = sum("quantifier" not in operand for operand in operands)
        if any(operand.get("quantifier") == "*" for operand in operands[:leading]):
            leading = ALL
        return (f'{{{self.name(opcode.name)}, {opcode.number}, Origin::{opcode.origin}, {required}, {leading}, {plain}, '
                f'{self.operand_list(operands)}, "{opcode.signature}"}}')

    def enum_rows(self) -> tuple[list[str], list[str]]:
        kinds: list[str] = []
        enumerants: list[str] = []
        for kind in self.enums:
            values: dict[int, Json] = {}
            for enumerant in kind["enumerants"]:
                values.setdefault(int(str(enumerant["value"]), 0), enumerant)
            flags = kind["category"] == "BitEnum", kind["kind"] in self.with_parameters
            kinds.append(f"{{{self.name(kind['kind'])}, {len(enumerants)}, {len(values)}, {int(flags[0])}, {int(flags[1])}}}")
            enumerants += [f"{{{value}U, {self.name(each['enumerant'])}, {self.operand_list(each.get('parameters', []))}}}"
                           for value, each in sorted(values.items())]
        return kinds, enumerants


def literal_masks(grammar: Json) -> list[str]:
    """For each instruction of an extended set, which operand words are literals. Bit 31 stands for all later ones."""
    masks = [0] * (max(each["opcode"] for each in grammar["instructions"]) + 1)
    for instruction in grammar["instructions"]:
        for index, operand in enumerate(instruction.get("operands", [])):
            if "IdRef" not in operand["kind"]:
                masks[instruction["opcode"]] |= (0xFFFFFFFF if operand.get("quantifier") == "*" else 1) << index
    return [f"{mask & 0xFFFFFFFF}U" for mask in masks]


def by_number(opcodes: list[Opcode], *origins: str) -> list[str]:
    found = {opcode.number: opcode.name for opcode in opcodes if opcode.origin in origins}
    return [f"Op::{found.get(number, 'Count')}" for number in range(max(found) + 1)]


def array(declaration: str, rows: list[str]) -> str:
    return f"{declaration}[] = {{\n" + "".join(f"    {row},\n" for row in rows) + "};\n"


def write_if_changed(path: Path, text: str) -> None:
    text = "// Generated by generate_grammar.py.\n" + text
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main(grammars: Path, out: Path) -> None:
    def load(name: str) -> Json:
        loaded: Json = json.loads((grammars / f"{name}.grammar.json").read_text())
        return loaded

    core = load("spirv.core")
    table = read_table(Path(__file__).with_name("opcodes.txt"))
    add_grammar(table, "Core", core["instructions"] + NEWER_INSTRUCTIONS)
    for kind in core["operand_kinds"]:
        if kind["kind"] in NEWER_ENUMERANTS:
            kind["enumerants"].append(NEWER_ENUMERANTS[kind["kind"]])
    add_grammar(table, "Glsl", load("extinst.glsl.std.450")["instructions"])
    opcodes = list(table.values())
    tables = Tables(core["operand_kinds"])
    rows = [tables.opcode_row(opcode) for opcode in opcodes]
    kinds, enumerants = tables.enum_rows()

    write_if_changed(out / "op.hpp", "#pragma once\n#include <cstdint>\nnamespace tepui::ir {\n"
                     "enum class Op : uint16_t {\n" + "".join(f"  {name},\n" for name in table) + "  Count\n};\n"
                     "enum class OperandKind : uint8_t {\n"
                     + "".join(f"  {name},\n" for name in [*PLAIN_KINDS, *tables.kinds]) + "};\n}\n")
    write_if_changed(out / "grammar_tables.inc", "".join([
        array("const OpInfo kOpInfo", rows),
        array("const Trait kOpTraits", [tables.traits_row(opcode) for opcode in opcodes]),
        array("constexpr Operand kOperands", tables.operands),
        array("constexpr EnumInfo kEnums", kinds),
        array("constexpr Enumerant kEnumerants", enumerants),
        array("constexpr Op kCoreOps", by_number(opcodes, "Core", "Newer")),
        array("constexpr Op kGlslOps", by_number(opcodes, "Glsl")),
        array("constexpr uint32_t kDebugInfoLiterals", literal_masks(load("extinst.debuginfo"))),
        array("constexpr uint32_t kOpenClDebugInfoLiterals", literal_masks(load("extinst.opencl.debuginfo.100"))),
        "constexpr char kNames[] =\n" + "".join(f'    "{name}\\0"\n' for name in tables.names) + ";\n"]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))

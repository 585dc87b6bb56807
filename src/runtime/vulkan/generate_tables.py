"""What lets a device take each SPIR-V capability and extension: generate_tables.py VK_XML SPIRV_GRAMMAR OUT_FILE."""
import json
import re
import sys
from pathlib import Path
from xml.etree.ElementTree import Element, parse

CORE = re.compile(r"VK_(API_)?VERSION_1_[0-3]")
VENDORS = re.compile(r"VK_(KHR|EXT|AMD|GOOGLE)_")
# These serve stages or state that a job never has, and some exclude each other or a core feature.
UNWANTED = re.compile("mesh_shader|shading_rate|density_map|transform_feedback|descriptor_heap|tile_image|device_address")
# These allow operands and widths that have no capability of their own.
ALSO_WANTED = {"VK_KHR_maintenance8", "VK_KHR_maintenance9"}
CORE_STRUCTURES = {"VkPhysicalDeviceFeatures2", *(f"VkPhysicalDeviceVulkan1{minor}Features" for minor in (1, 2, 3)),
                   "VkPhysicalDeviceVulkan11Properties", "VkPhysicalDeviceVulkan12Properties"}


class Registry:
    def __init__(self, root: Element) -> None:
        self.root = root
        types = [each for each in root.iterfind("types/type") if each.get("category") == "struct"]
        self.aliases = {each.attrib["name"]: each.attrib["alias"] for each in types if "alias" in each.attrib}
        self.structures = {each.attrib["name"]: each for each in types}
        self.extensions = self.wanted_extensions()
        # The extension that brings each structure of features.
        self.features = {self.resolved(each.attrib["name"]): name for name, extension in self.extensions.items()
                         for each in extension.iterfind("require/type") if self.holds_features(each.attrib["name"])}

    def resolved(self, structure: str) -> str:
        return self.aliases.get(structure, structure)

    def holds_features(self, name: str) -> bool:
        structure = self.structures.get(self.resolved(name))
        return structure is not None and "VkPhysicalDeviceFeatures2" in structure.get("structextends", "")

    def structure_type(self, name: str) -> str:
        return self.structures[name].findall("member")[0].attrib["values"]

    def wanted_extensions(self) -> dict[str, Element]:
        """Those that add to SPIR-V, are not part of Vulkan 1.3, and need no extension of another kind."""
        every = {each.attrib["name"]: each for each in self.root.iterfind("extensions/extension")
                 if "vulkan" in each.attrib["supported"].split(",") and "platform" not in each.attrib}
        core = {name for name, each in every.items() if CORE.fullmatch(each.get("promotedto", ""))}
        named = {name for enable in self.root.iter("enable")
                 for name in enable.get("extension", enable.get("requires", "")).split(",")}
        wanted = {name for name in ((named | ALSO_WANTED) & every.keys()) - core
                  if VENDORS.match(name) and not UNWANTED.search(name)}
        while True:
            needy = {name for name in wanted if not self.needs(every[name]) <= core | wanted}
            if not needy:
                return {name: every[name] for name in sorted(wanted)}
            wanted -= needy

    @staticmethod
    def needs(extension: Element) -> set[str]:
        return set(re.findall(r"VK_(?!VERSION)\w+", extension.get("depends", extension.get("requires", ""))))

    def condition(self, enable: Element) -> str | None:
        """A Condition's initializer, or None if a device as Tepui opens it cannot meet it."""
        if "version" in enable.attrib:
            return "{}" if CORE.fullmatch(enable.attrib["version"]) else None
        if name := enable.get("extension"):
            return f'{{"{name}", true}}' if name in self.extensions else None
        structure = self.resolved(enable.get("struct") or enable.attrib["property"])
        path = member = enable.get("feature") or enable.attrib["member"]
        if structure == "VkPhysicalDeviceFeatures":
            structure, path = "VkPhysicalDeviceFeatures2", f"features.{member}"
        if structure not in CORE_STRUCTURES and structure not in self.features:
            return None
        mask = enable.get("value", "VK_TRUE")
        name = member if mask == "VK_TRUE" else mask
        return f'{{"{name}", false, {self.structure_type(structure)}, offsetof({structure}, {path}), {mask}}}'

    def conditions(self, subject: Element) -> list[str]:
        return [condition for enable in subject.iterfind("enable") if (condition := self.condition(enable))]


def table(declaration: str, rows: list[str]) -> str:
    return f"constexpr {declaration}[] = {{\n" + "".join(f"    {row},\n" for row in rows) + "};\n"


def main(vk_xml: Path, grammar: Path, output: Path) -> None:
    registry = Registry(parse(vk_xml).getroot())
    kind = next(kind for kind in json.loads(grammar.read_text())["operand_kinds"] if kind["kind"] == "Capability")
    numbers = {name: each["value"] for each in kind["enumerants"]
               for name in [each["enumerant"], *each.get("aliases", [])]}
    features = [f'{{"{extension}", {registry.structure_type(name)}, sizeof({name})}}'
                for name, extension in registry.features.items()]
    capabilities = [f"{{{numbers[each.attrib['name']]}, {condition}}}" for each in registry.root.iter("spirvcapability")
                    if each.attrib["name"] in numbers for condition in registry.conditions(each)]
    extensions = [f'{{"{each.attrib["name"]}", {condition}}}' for each in registry.root.iter("spirvextension")
                  for condition in registry.conditions(each)]
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(table("std::string_view kDeviceExtensions", [f'"{name}"' for name in registry.extensions])
                      + table("FeatureStructure kFeatureStructures", features)
                      + table("CapabilityRule kCapabilityRules", capabilities)
                      + table("ExtensionRule kExtensionRules", extensions))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))

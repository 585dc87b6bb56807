"""The driver's tables, from Vulkan's registry and from what it offers: generate_driver_tables.py VK_XML OFFER OUT_FOLDER."""
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, parse

VERSION = (1, 3)
LEVELS = {"VkInstance": "Instance", "VkPhysicalDevice": "PhysicalDevice", "VkDevice": "Device", "VkQueue": "Device",
          "VkCommandBuffer": "Device"}


def is_vulkan(element: Element) -> bool:
    return "vulkan" in element.get("api", "vulkan").split(",")


def version_of(feature: Element) -> tuple[int, ...]:
    return tuple(map(int, feature.attrib["number"].split(".")))


def short(name: str) -> str:
    """A name without `Vk` or `VK_`, which the headers use for macros."""
    return re.sub("^(VK_|Vk)", "", name)


@dataclass(frozen=True)
class Member:
    """A member of a structure of features or properties."""
    structure: str
    path: str
    name: str
    type: str
    dimensions: str

    def place(self) -> str:
        return f"kStructureType<{self.structure}>, offsetof({self.structure}, {self.path})"


class Registry:
    """The part of vk.xml that the offered version and extensions bring."""

    def __init__(self, root: Element, offer: list[str]) -> None:
        self.root = root
        self.types = {each.get("name") or each.findtext(".//name", ""): each
                      for each in root.iterfind("types/type") if is_vulkan(each)}
        self.commands = {each.get("name") or each.findtext("proto/name", ""): each
                         for each in root.iterfind("commands/command") if is_vulkan(each)}
        extensions = {each.attrib["name"]: each for each in root.iterfind("extensions/extension")}
        self.extensions = [extensions[name] for name in offer if name.startswith("VK_")]
        self.features = [name for name in offer if not name.startswith("VK_")]
        versions = [each for each in root.iterfind("feature") if is_vulkan(each) and version_of(each) <= VERSION]
        self.providers = versions + self.extensions
        self.offered = {each.attrib["name"] for each in self.providers}
        for extension in self.extensions:
            if not self.holds(extension.get("depends")):
                sys.exit(f"{extension.attrib['name']} needs {extension.get('depends')}")

    def holds(self, condition: str | None) -> bool:
        """A condition has names, `+` for and, `,` for or, and brackets."""
        text = re.sub(r"[\w:]+", lambda name: str(int(name[0] in self.offered)), condition or "VK_VERSION_1_0")
        while len(text) > 1:
            text = re.sub(r"\((\d)\)", r"\1", text)
            text = re.sub(r"(\d)([+,])(\d)", lambda pair: (min if pair[2] == "+" else max)(pair[1], pair[3]), text, 1)
        return text == "1"

    def brought_by(self, provider: Element, tag: str) -> list[str]:
        return [each.attrib["name"] for block in provider.iterfind("require")
                if is_vulkan(block) and self.holds(block.get("depends")) for each in block.iterfind(tag)]

    def types_of(self, category: str) -> list[str]:
        names = {self.types[name].get("alias", name) for provider in self.providers
                 for name in self.brought_by(provider, "type")}
        return sorted(name for name in names if self.types[name].get("category") == category)

    def members(self, structure: str, outer: str = "", prefix: str = "") -> list[Member]:
        """Vulkan 1.0's structures are spelt out within those that hold them. Lists and their lengths are left out."""
        lists = self.types[structure].findall("member[@len][@optional]")
        left_out = {"sType", "pNext", *(name for each in lists for name in (each.findtext("name"), each.get("len")))}
        found = []
        for each in filter(is_vulkan, self.types[structure].iterfind("member")):
            name, kind = each.findtext("name", ""), each.findtext("type", "")
            if name in ("features", "properties"):
                found += self.members(kind, structure, f"{name}.")
            elif name not in left_out:
                dimensions = "".join(re.findall(r"\[\w+\]", "".join(each.itertext())))
                found.append(Member(outer or structure, prefix + name, name, kind, dimensions))
        return found

    def chain_members(self, head: str) -> list[Member]:
        """Those of a structure and of all that extend it. Members of one name mean the same in all."""
        chain = [name for name in self.types_of("struct")
                 if name == head or head in self.types[name].get("structextends", "").split(",")]
        return [member for structure in chain for member in self.members(structure)]


def lines(rows: list[str]) -> str:
    return "".join(f"{row}\n" for row in rows)


def table(declaration: str, rows: list[str]) -> str:
    return f"constexpr {declaration}[] = {{\n" + lines([f"    {row}," for row in rows]) + "};\n"


def enumeration(name: str, enumerators: list[str]) -> str:
    return f"enum class {name} : uint16_t {{\n" + lines([f"  {each}," for each in [*enumerators, "Count"]]) + "};\n"


def types_header(registry: Registry) -> str:
    features = list(dict.fromkeys(each.name for each in registry.chain_members("VkPhysicalDeviceFeatures2")))
    if unknown := set(registry.features) - set(features):
        sys.exit(f"no offered version or extension has the feature {min(unknown)}")
    properties = {each.name: each for each in registry.chain_members("VkPhysicalDeviceProperties2")}
    structure_types = [f"template <> inline constexpr VkStructureType kStructureType<{name}> = {tag.attrib['values']};"
                       for name in registry.types_of("struct")
                       if (tag := registry.types[name].find("member[@values]")) is not None]
    return (f"inline constexpr uint32_t kApiVersion = VK_MAKE_API_VERSION(0, {VERSION[0]}, {VERSION[1]}, "
            "VK_HEADER_VERSION);\n"
            + enumeration("Extension", [short(each.attrib["name"]) for each in registry.extensions])
            + enumeration("Feature", features)
            + "struct Properties {\n"
            + lines([f"  {each.type} {each.name}{each.dimensions};" for each in properties.values()]) + "};\n"
            + lines(structure_types))


def handles_header(registry: Registry) -> str:
    return lines([f"TEPUI_HANDLE({name}_T, {re.sub('(EXT|KHR)$', '', short(name))})"
                  for name in registry.types_of("handle")])


def entry_points(registry: Registry) -> tuple[str, str]:
    """The declarations of the functions that the driver must define, and the table by which they are found."""
    defined, rows = set(), set()
    for provider in registry.providers:
        is_core = provider.tag == "feature"
        minor = version_of(provider)[1] if is_core else 0
        extension = "std::nullopt" if is_core else f"Extension::{short(provider.attrib['name'])}"
        for name in registry.brought_by(provider, "command"):
            target = registry.commands[name].get("alias", name)
            level = LEVELS.get(registry.commands[target].findtext("param/type", ""), "Global")
            defined.add(target)
            rows.add(f'{{"{name}", Level::{level}, VK_API_VERSION_1_{minor}, {extension}, guarded<{target}>}}')
    return (lines([f"std::remove_pointer_t<PFN_{name}> {name};" for name in sorted(defined)]),
            table("EntryPoint kEntryPoints", sorted(rows)))


def description_tables(registry: Registry) -> str:
    extensions = []
    for each in registry.extensions:
        version = next(name for name in registry.brought_by(each, "enum") if name.endswith("_SPEC_VERSION"))
        is_of_instance = str(each.get("type") == "instance").lower()
        extensions.append(f'{{{{"{each.attrib["name"]}", {version}}}, {is_of_instance}}}')
    features = [f'{{{each.place()}, Feature::{each.name}, "{each.name}", {str(each.name in registry.features).lower()}}}'
                for each in registry.chain_members("VkPhysicalDeviceFeatures2")]
    properties = [f"{{{each.place()}, offsetof(Properties, {each.name}), sizeof(Properties::{each.name})}}"
                  for each in registry.chain_members("VkPhysicalDeviceProperties2")]
    return (table("ExtensionRow kExtensionRows", extensions) + table("FeatureRow kFeatureRows", features)
            + table("PropertyRow kPropertyRows", properties))


def main(vk_xml: Path, offer: Path, folder: Path) -> None:
    registry = Registry(parse(vk_xml).getroot(), re.sub("#.*", "", offer.read_text()).split())
    declarations, entry_table = entry_points(registry)
    outputs = {"types.inc": types_header(registry), "handles.inc": handles_header(registry),
               "functions.inc": declarations, "entry_points.inc": entry_table,
               "description.inc": description_tables(registry)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in outputs.items():
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))

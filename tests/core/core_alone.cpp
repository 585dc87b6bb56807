// Takes SPIR-V in and gives SPIR-V out with the core library alone, which this program is linked to and nothing else.
// Given files of SPIR-V or of the IR's text, it optimizes each into FILE.out.
#include <cstring>
#include <fstream>
#include <iterator>

#include "ir/text.hpp"
#include "passes/pipeline.hpp"
#include "reader/reader.hpp"
#include "writer/writer.hpp"

namespace {

using namespace tepui;

void optimize_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  ir::Module module = path.ends_with(".tir") ? ir::parse(bytes) : reader::read(words);
  passes::optimize(module, {});
  words = writer::write(module).words;
  std::ofstream(path + ".out", std::ios::binary)
      .write(reinterpret_cast<const char*>(words.data()),
             static_cast<std::streamsize>(words.size() * sizeof(uint32_t)));
}

}  // namespace

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) optimize_file(arguments[index]);

  ir::Module written = ir::parse(R"(version 1.0
    Capability Shader
    MemoryModel Logical GLSL450
    EntryPoint @main @out Fragment "main"
    @out = Variable Output*u32 Output [ Decorate Location 0 ]
    @void = TypeFunction void
    @main = Function void @void None
    function @main
    %sum = IAdd u32 u32(40) u32(2)
    Store @out %sum
    Return)");
  ir::Module module = reader::read(writer::write(written).words);
  passes::optimize(module, {});
  const std::string text = ir::print(reader::read(writer::write(module).words));
  return text.find("u32(42)") == std::string::npos ? 1 : 0;
}

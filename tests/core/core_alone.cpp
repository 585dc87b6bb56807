// Takes SPIR-V in and gives SPIR-V out with the core library alone, which this program is linked to and nothing else.
#include "ir/text.hpp"
#include "passes/pipeline.hpp"
#include "reader/reader.hpp"
#include "writer/writer.hpp"

int main() {
  using namespace tepui;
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

// Declarations, in a file, a struct or a function.
#include "hlsl/syntax/parse.hpp"
#include "hlsl/syntax/parser.hpp"
#include "hlsl/tree/limits.hpp"

namespace tepui::hlsl::syntax {
namespace {

constexpr uint32_t kVersionWithTemplates = 2021;
constexpr std::string_view kDeclarationKeywords[] = {"typedef",        "using",     "template", "static_assert",
                                                     "_Static_assert", "namespace", "cbuffer",  "tbuffer"};

Declaration& add_declaration(Parser& parser, DeclarationKind kind) {
  Declaration& declaration = parser.file.declarations.emplace_back();
  declaration.kind = kind;
  declaration.position = parser.tokens.position();
  return declaration;
}

void require_2021(Parser& parser, std::string_view feature) {
  if (parser.version < kVersionWithTemplates)
    parser.diagnostics.abandon(parser.tokens.position(), "{} need HLSL 2021, and this is HLSL {}", feature,
                               parser.version);
}

void declare_name(Parser& parser, std::string_view name, NameKind kind) {
  if (parser.is_in_function || kind == NameKind::Value)
    parser.names.declare_local(name, kind);
  else
    parser.names.declare_lasting(name, kind);
}

/// Up to a closing brace or the end of the file.
void parse_members(Parser& parser, std::vector<const Declaration*>& members) {
  Cursor& tokens = parser.tokens;
  while (!tokens.at("}") && !tokens.at_end()) {
    const size_t start = tokens.index();
    try {
      Attributes attributes;
      parse_attributes(parser, attributes);
      if (const Declaration* member = parse_declaration(parser, std::move(attributes))) members.push_back(member);
    } catch (const source::Abandoned&) {
      tokens.recover(start);
    }
  }
}

void parse_braced_members(Parser& parser, Declaration& declaration) {
  parser.tokens.expect("{");
  parse_members(parser, declaration.members);
  parser.tokens.expect("}");
}

// Declarators

/// After the word `operator`.
NamePart parse_operator_name(Parser& parser) {
  require_2021(parser, "overloaded operators");
  Cursor& tokens = parser.tokens;
  NamePart name = {.position = tokens.take().position};
  if (tokens.peek().kind != source::TokenKind::Punctuator) tokens.expected("the symbol of an operator");
  name.text = tokens.take().text;
  if (name.text == "(" || name.text == "[") {
    name.text = name.text == "(" ? "()" : "[]";
    tokens.expect(name.text.substr(1));
  }
  return name;
}

/// A name's template arguments are for a specialization. In `float x <string s = "";>` they would be annotations.
Name parse_declared_name(Parser& parser, bool is_template) {
  Cursor& tokens = parser.tokens;
  Name name;
  if (is_template || tokens.at("::", 1)) {
    if (!tokens.at("operator")) name = parse_name(parser, is_template);
    if (tokens.accept("::")) name.scopes.push_back(static_cast<const NamePart&>(name));
  } else if (!tokens.at("operator")) {
    static_cast<NamePart&>(name) = parse_identifier(parser);
  }
  if (tokens.at("operator")) static_cast<NamePart&>(name) = parse_operator_name(parser);
  return name;
}

void warn_of_effect_syntax(Parser& parser) {
  parser.diagnostics.warning(parser.tokens.position(), "the syntax of effects is ignored [-Weffects-syntax]");
}

/// The Effects framework's annotations and states mean nothing to a shader.
void skip_effect_syntax(Parser& parser) {
  Cursor& tokens = parser.tokens;
  const bool has_sampler_state = tokens.at("=") && tokens.at("sampler_state", 1);
  const bool has_states = tokens.at("{") && !parser.is_in_function;
  if (!tokens.at("<") && !has_states && !has_sampler_state) return;
  warn_of_effect_syntax(parser);
  if (has_sampler_state) {
    tokens.take();
    tokens.take();
    if (!tokens.at("{")) tokens.expected("'{'");
  }
  tokens.skip_brackets();
}

/// All after the name.
void finish_variable(Parser& parser, Declarator& declarator) {
  declarator.dimensions = parse_dimensions(parser);
  if (parser.tokens.at("[")) parse_attributes(parser, declarator.attributes);
  parse_annotations(parser, declarator);
  skip_effect_syntax(parser);
  if (parser.tokens.accept("=")) declarator.initializer = parse_initializer(parser);
}

void parse_parameters(Parser& parser, Declaration& function) {
  Cursor& tokens = parser.tokens;
  tokens.expect("(");
  if (tokens.at("void") && tokens.at(")", 1)) tokens.take();
  if (tokens.accept(")")) return;
  do {
    function.members.push_back(parse_single_variable(parser));
  } while (tokens.accept(","));
  tokens.expect(")");
}

/// From the parameters on.
void finish_function(Parser& parser, Declaration& function) {
  Cursor& tokens = parser.tokens;
  function.kind = DeclarationKind::Function;
  Declarator& declarator = function.declarators.front();
  const KnownNames::Block block(parser.names);
  parse_parameters(parser, function);
  declarator.dimensions = parse_dimensions(parser);
  tokens.accept("const");
  parse_annotations(parser, declarator);
  if (!tokens.at("{")) return tokens.expect(";");
  const bool was_in_function = std::exchange(parser.is_in_function, true);
  function.body = parse_block(parser);
  parser.is_in_function = was_in_function;
}

/// Variables, a function, a typedef, or a struct or enum alone.
const Declaration* parse_typed(Parser& parser, Attributes attributes, std::vector<TemplateParameters> templates) {
  Cursor& tokens = parser.tokens;
  const bool is_typedef = tokens.accept("typedef");
  const bool is_template = !templates.empty();
  Declaration& declaration =
      add_declaration(parser, is_typedef ? DeclarationKind::Typedef : DeclarationKind::Variables);
  declaration.attributes = std::move(attributes);
  declaration.templates = std::move(templates);
  if (tokens.at("operator")) parser.diagnostics.abandon(tokens.position(), "conversion operators are not supported");
  declaration.type = parse_type(parser, declaration.attributes);
  if (declaration.type->definition != nullptr && tokens.accept(";")) return &declaration;
  if (declaration.type->definition != nullptr && tokens.at_name() && tokens.at_name(1)) tokens.expect(";");
  do {
    Declarator& declarator = declaration.declarators.emplace_back();
    const bool is_padding =
        tokens.at(":") && tokens.peek(1).kind == source::TokenKind::Number && !is_typedef && !is_template;
    if (is_padding) {
      declarator.name.position = tokens.position();
      parse_annotations(parser, declarator);
      continue;
    }
    declarator.name = parse_declared_name(parser, is_template);
    const NameKind kind = is_typedef ? NameKind::Type : is_template ? NameKind::ValueTemplate : NameKind::Value;
    // A function may be overloaded with a template of the same name, so it hides nothing.
    if (!declarator.name.is_qualified() && (kind != NameKind::Value || !tokens.at("(")))
      declare_name(parser, declarator.name.text, kind);
    if (tokens.at("(") && !is_typedef && declaration.declarators.size() == 1) {
      finish_function(parser, declaration);
      return &declaration;
    }
    finish_variable(parser, declarator);
  } while (tokens.accept(","));
  tokens.expect(";");
  return &declaration;
}

// Declarations that begin with a keyword

const Declaration* parse_using(Parser& parser, std::vector<TemplateParameters> templates) {
  Cursor& tokens = parser.tokens;
  Declaration& declaration = add_declaration(parser, DeclarationKind::Using);
  tokens.take();
  if (tokens.at("=", 1)) {
    declaration.kind = DeclarationKind::Typedef;
    Name& name = declaration.declarators.emplace_back().name;
    static_cast<NamePart&>(name) = parse_identifier(parser);
    tokens.take();
    declaration.type = parse_abstract_type(parser);
    declare_name(parser, name.text, templates.empty() ? NameKind::Type : NameKind::TypeTemplate);
    declaration.templates = std::move(templates);
  } else {
    if (tokens.accept("namespace")) declaration.kind = DeclarationKind::UsingNamespace;
    tokens.accept("typename");
    declaration.name = parse_name(parser, false);
  }
  tokens.expect(";");
  return &declaration;
}

TemplateParameter parse_template_parameter(Parser& parser) {
  Cursor& tokens = parser.tokens;
  TemplateParameter parameter = {.position = tokens.position()};
  if (tokens.at("template"))
    parser.diagnostics.abandon(tokens.position(), "template template parameters are not supported");
  const bool is_dependent_type = tokens.at("typename") && (tokens.at("::", 2) || tokens.at("<", 2));
  if (is_dependent_type || (!tokens.accept("typename") && !tokens.accept("class")))
    parameter.value_type = parse_abstract_type(parser);
  if (tokens.at("...")) parser.diagnostics.abandon(tokens.position(), "HLSL has no variadic templates");
  if (tokens.at_name()) {
    parameter.name = parse_identifier(parser).text;
    parser.names.declare_local(parameter.name, parameter.value_type != nullptr ? NameKind::Value : NameKind::Type);
  }
  if (tokens.accept("=")) parameter.fallback = parse_template_argument(parser);
  return parameter;
}

const Declaration* parse_template(Parser& parser, Attributes attributes) {
  require_2021(parser, "templates");
  Cursor& tokens = parser.tokens;
  const KnownNames::Block block(parser.names);
  std::vector<TemplateParameters> templates;
  while (tokens.accept("template")) {
    if (!tokens.at("<")) {  // An explicit instantiation, which a shader has no use for.
      parse_typed(parser, {}, {{}});
      return nullptr;
    }
    tokens.take();
    TemplateParameters& parameters = templates.emplace_back();
    if (!tokens.at(">")) {
      do {
        parameters.push_back(parse_template_parameter(parser));
      } while (tokens.accept(","));
    }
    tokens.expect_closing_angle();
  }
  parse_attributes(parser, attributes);
  if (tokens.at("using")) return parse_using(parser, std::move(templates));
  if (!tokens.at("struct") && !tokens.at("class"))
    return parse_typed(parser, std::move(attributes), std::move(templates));
  Declaration* const structure = parse_struct(parser, true);
  structure->templates = std::move(templates);
  structure->attributes.insert(structure->attributes.end(), attributes.begin(), attributes.end());
  tokens.expect(";");
  return structure;
}

const Declaration* parse_namespace(Parser& parser) {
  Declaration& declaration = add_declaration(parser, DeclarationKind::Namespace);
  parser.tokens.take();
  if (!parser.tokens.at("{")) declaration.name = parse_name(parser, false);
  const KnownNames::Block block(parser.names);
  parse_braced_members(parser, declaration);
  return &declaration;
}

const Declaration* parse_buffer(Parser& parser, Attributes attributes) {
  Declaration& declaration = add_declaration(parser, DeclarationKind::Buffer);
  declaration.attributes = std::move(attributes);
  declaration.is_texture_buffer = parser.tokens.take().text == "tbuffer";
  Declarator& declarator = declaration.declarators.emplace_back();
  static_cast<NamePart&>(declarator.name) = parse_identifier(parser);
  parse_annotations(parser, declarator);
  parse_braced_members(parser, declaration);
  return &declaration;
}

const Declaration* parse_static_assert(Parser& parser) {
  Cursor& tokens = parser.tokens;
  Declaration& declaration = add_declaration(parser, DeclarationKind::StaticAssert);
  tokens.take();
  tokens.expect("(");
  declaration.condition = parse_conditional(parser);
  if (tokens.accept(",")) declaration.message = parse_string(parser)->text;
  tokens.expect(")");
  tokens.expect(";");
  return &declaration;
}

bool at_technique(const Cursor& tokens) {
  const bool has_word = tokens.at("technique") || tokens.at("technique10") || tokens.at("technique11");
  return has_word && (tokens.at("{", 1) || tokens.at("{", 2));
}

void skip_technique(Parser& parser) {
  warn_of_effect_syntax(parser);
  while (!parser.tokens.at("{")) parser.tokens.take();
  parser.tokens.skip_brackets();
}

/// Such as `BlendState opaque { ... };` outside all braces, unless the shader has a type of its own with that name.
bool at_effect_object(const Parser& parser) {
  constexpr std::string_view kEffectTypes[] = {
      "texture",       "Texture",           "pixelshader",      "PixelShader",     "vertexshader",    "VertexShader",
      "pixelfragment", "vertexfragment",    "ComputeShader",    "DomainShader",    "GeometryShader",  "HullShader",
      "BlendState",    "DepthStencilState", "DepthStencilView", "RasterizerState", "RenderTargetView"};
  const Cursor& tokens = parser.tokens;
  const std::string_view word = tokens.peek().text;
  const bool is_outermost = parser.depth == 1;
  return is_outermost && tokens.at_name(1) && !tokens.at("(", 2) &&
         std::ranges::find(kEffectTypes, word) != std::end(kEffectTypes) &&
         parser.names.unqualified(word) == NameKind::Value;
}

void skip_effect_object(Parser& parser) {
  Cursor& tokens = parser.tokens;
  warn_of_effect_syntax(parser);
  while (!tokens.accept(";")) {
    if (tokens.at_end()) tokens.expected("';'");
    if (tokens.at("{") || tokens.at("<"))
      tokens.skip_brackets();
    else
      tokens.take();
  }
}

}  // namespace

void Level::deepen() {
  if (++parser_.depth <= limits::kNesting) return;
  parser_.diagnostics.error(parser_.tokens.position(), "this is nested deeper than the limit of {} levels",
                            limits::kNesting);
  parser_.diagnostics.stop();
}

bool starts_declaration(const Parser& parser) {
  const Cursor& tokens = parser.tokens;
  if (!tokens.at_name() && !tokens.at("::")) return false;
  if (std::ranges::find(kDeclarationKeywords, tokens.peek().text) != std::end(kDeclarationKeywords)) return true;
  const TypeAhead ahead = look_for_type(parser, 0);
  if (ahead.is_known) return !tokens.at("(", ahead.end) && !tokens.at(".", ahead.end);
  return ahead.end != 0 && tokens.at_name(ahead.end);
}

const Declaration* parse_single_variable(Parser& parser) {
  Declaration& declaration = add_declaration(parser, DeclarationKind::Variables);
  parse_attributes(parser, declaration.attributes);
  declaration.type = parse_type(parser, declaration.attributes);
  Declarator& declarator = declaration.declarators.emplace_back();
  declarator.name.position = declaration.type->position;
  if (parser.tokens.at("&") || parser.tokens.at("*"))
    parser.diagnostics.abandon(parser.tokens.position(), "HLSL has no pointers or references; use 'inout'");
  if (parser.tokens.at_name()) {
    static_cast<NamePart&>(declarator.name) = parse_identifier(parser);
    parser.names.declare_local(declarator.name.text, NameKind::Value);
  }
  finish_variable(parser, declarator);
  return &declaration;
}

Declaration* parse_struct(Parser& parser, bool is_template) {
  const Level level(parser);
  Cursor& tokens = parser.tokens;
  Declaration& declaration = add_declaration(parser, DeclarationKind::Struct);
  declaration.is_interface = tokens.take().text == "interface";
  parse_attributes(parser, declaration.attributes);
  if (tokens.at_name()) {
    declaration.name = parse_name(parser, true);
    const bool is_specialization = declaration.name.has_arguments;
    declare_name(parser, declaration.name.text,
                 is_template || is_specialization ? NameKind::TypeTemplate : NameKind::Type);
  }
  if (tokens.at("final") && (tokens.at("{", 1) || tokens.at(":", 1))) tokens.take();
  if (tokens.accept(":")) {
    do {
      tokens.accept("public");
      declaration.bases.push_back(parse_abstract_type(parser));
    } while (tokens.accept(","));
  }
  declaration.is_definition = tokens.at("{") || declaration.name.text.empty() || !declaration.bases.empty();
  const KnownNames::Block block(parser.names);
  if (declaration.is_definition) parse_braced_members(parser, declaration);
  return &declaration;
}

Declaration* parse_enum(Parser& parser) {
  const Level level(parser);
  Cursor& tokens = parser.tokens;
  Declaration& declaration = add_declaration(parser, DeclarationKind::Enum);
  tokens.take();
  declaration.is_scoped = tokens.accept("class") || tokens.accept("struct");
  if (tokens.at_name()) {
    declaration.name = parse_name(parser, false);
    declare_name(parser, declaration.name.text, NameKind::Type);
  }
  if (tokens.accept(":")) declaration.type = parse_abstract_type(parser);
  declaration.is_definition = tokens.accept("{");
  if (!declaration.is_definition) return &declaration;
  while (!tokens.at("}")) {
    Declarator& enumerator = declaration.declarators.emplace_back();
    static_cast<NamePart&>(enumerator.name) = parse_identifier(parser);
    if (tokens.accept("=")) enumerator.initializer = parse_conditional(parser);
    if (!tokens.accept(",")) break;
  }
  tokens.expect("}");
  return &declaration;
}

const Declaration* parse_declaration(Parser& parser, Attributes attributes) {
  const Level level(parser);
  Cursor& tokens = parser.tokens;
  if (tokens.accept(";")) return nullptr;
  if (tokens.at("template")) return parse_template(parser, std::move(attributes));
  if (tokens.at("using")) return parse_using(parser, {});
  if (tokens.at("namespace")) return parse_namespace(parser);
  if (tokens.at("cbuffer") || tokens.at("tbuffer")) return parse_buffer(parser, std::move(attributes));
  if (tokens.at("static_assert") || tokens.at("_Static_assert")) return parse_static_assert(parser);
  if (tokens.at("union")) parser.diagnostics.abandon(tokens.position(), "HLSL has no unions");
  if ((tokens.at("public") || tokens.at("private") || tokens.at("protected")) && tokens.at(":", 1))
    parser.diagnostics.abandon(tokens.position(), "HLSL has no access specifiers");
  if (at_technique(tokens))
    skip_technique(parser);
  else if (at_effect_object(parser))
    skip_effect_object(parser);
  else
    return parse_typed(parser, std::move(attributes), {});
  return nullptr;
}

void parse(std::span<const source::Token> tokens, uint32_t version, source::Diagnostics& diagnostics, File& file) {
  Parser parser = {.tokens = Cursor(tokens, diagnostics), .diagnostics = diagnostics, .file = file, .version = version};
  parse_members(parser, file.top_level);
  while (!parser.tokens.at_end()) {
    diagnostics.error(parser.tokens.take().position, "this '}}' closes nothing");
    parse_members(parser, file.top_level);
  }
}

}  // namespace tepui::hlsl::syntax

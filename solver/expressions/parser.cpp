#include "solver/expressions/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "data/error.hpp"
#include "solver/expressions/functions.hpp"
#include "solver/expressions/vector_calculus.hpp"

namespace equipde {
namespace {

constexpr std::array<std::string_view, 4> variables{"x", "y", "t", "pi"};

constexpr std::array<std::string_view, 3> special_forms{"sum", "noise", "integral"};

const Function* find_function(std::string_view name) {
  const auto found = std::ranges::find(functions(), name, &Function::name);
  return found == functions().end() ? nullptr : &*found;
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_space(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// The token at the start of `text`: a number, a name, an operator, or one other character.
std::string_view first_token(std::string_view text) {
  if (text.empty()) return text;
  const auto while_true = [&](auto belongs) {
    return text.substr(0, std::find_if_not(text.begin() + 1, text.end(), belongs) - text.begin());
  };
  if (starts_name(text[0])) return while_true([](char c) { return starts_name(c) || is_digit(c); });
  if (is_digit(text[0]) || text[0] == '.') {
    double ignored = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), ignored).ptr;
    if (end != text.data()) return text.substr(0, end - text.data());
  }
  for (const std::string_view pair : {"<=", ">=", "==", "!=", "**"}) {
    if (text.starts_with(pair)) return text.substr(0, 2);
  }
  return while_true([](char c) { return (c & 0xc0) == 0x80; });  // a whole UTF-8 character
}

std::vector<std::string_view> tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  do {
    text.remove_prefix(std::ranges::find_if_not(text, is_space) - text.begin());
    tokens.push_back(first_token(text));
    text.remove_prefix(tokens.back().size());
  } while (!tokens.back().empty());
  return tokens;
}

Expr compare(std::string_view relation, Expr a, Expr b) {
  if (relation == "<") return call(Op::less, a, b);
  if (relation == "<=") return call(Op::less_equal, a, b);
  if (relation == ">") return call(Op::less, b, a);
  if (relation == ">=") return call(Op::less_equal, b, a);
  if (relation == "==") return call(Op::equal, a, b);
  return 1 - call(Op::equal, a, b);
}

}  // namespace

/// Recursive descent over one formula. The last token is empty.
class Parser::Reader {
 public:
  Reader(Parser& parser, const Formula& formula, const Context& context)
      : parser_(parser),
        tree_(parser.tree_),
        formula_(formula),
        context_(context),
        tokens_(tokenize(formula.value)) {}

  Quantity whole() {
    Quantity result = comparison();
    if (!peek().empty()) unexpected("an operator such as *");
    for (Expr& part : result.parts) part = with_isotropic_pairs_joined(part);
    return result;
  }

 private:
  [[noreturn]] void fail(std::string_view what) const { throw InputError(formula_.where, what); }

  /// The end of the text from one token up to the next to be read, on one line.
  [[nodiscard]] std::string text_since(std::string_view start, std::size_t shown) const {
    const std::string_view all(start.begin(), peek().begin());
    std::string text(all.substr(all.size() - std::min(all.size(), shown)));
    std::ranges::replace_if(text, is_space, ' ');
    return text;
  }

  [[nodiscard]] std::optional<std::string> advice(std::string_view token) const {
    return advice_on(token, [&](std::string_view name) { return parser_.values_.contains(name); });
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    constexpr std::size_t shown = 24;
    const std::string context = text_since(formula_.value, shown);
    const std::optional<std::string> instead =
        parser_.values_.contains(peek()) ? std::nullopt : advice(peek());
    fail(fmt::format("expected {} {}, but found {}{}", wanted,
                     context.empty() ? "at the start" : fmt::format("after \"{}\"", context),
                     peek().empty() ? "the end" : fmt::format("\"{}\"", peek().substr(0, shown)),
                     instead ? "; write " + *instead : ""));
  }

  [[noreturn]] void unknown(std::string_view kind, std::string_view name,
                            std::span<const std::string> known) const {
    const std::optional<std::string> instead = advice(name);
    fail(instead ? fmt::format("{}; write {}", unknown_name(kind, name, {}), *instead)
                 : unknown_name(kind, name, known));
  }

  /// Runs an operation on what was read from token `first` on, which a mistake in shape then quotes.
  template <class Operation>
  Quantity shaped(std::size_t first, Operation operation) const {
    try {
      return operation();
    } catch (const ShapeError& error) {
      constexpr std::size_t shown = 60;
      std::string text = text_since(tokens_[first], shown);
      text.erase(text.find_last_not_of(' ') + 1);
      fail(fmt::format("in \"{}\", {}", text, error.what()));
    }
  }

  [[nodiscard]] std::string_view peek() const { return tokens_[next_]; }

  /// Refuses as soon as the limits cannot be kept with `ahead` more tokens.
  void check_size(long ahead) const {
    if (parser_.tokens_read_ + ahead > max_tokens) {
      fail(fmt::format("the formulas have more than {} symbols once their sums are written out", max_tokens));
    }
    if (tree_.size() > max_nodes)
      fail(fmt::format("the formulas have more than {} distinct operations", max_nodes));
  }

  /// A function that looks at all of its argument counts as if that were written out.
  void count_operations(const Quantity& argument) {
    for (const Expr part : argument.parts) parser_.tokens_read_ += std::ssize(tree_.below({&part.id, 1}));
    check_size(0);
  }

  std::string_view take() {
    check_size(1);
    ++parser_.tokens_read_;
    return tokens_[next_++];
  }

  bool accept(std::string_view token) { return peek() == token && !take().empty(); }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(fmt::format("\"{}\"", token));
  }

  /// a < b < c means both.
  Quantity comparison() {
    constexpr std::array<std::string_view, 6> relations{"<", "<=", ">", ">=", "==", "!="};
    const std::size_t first = next_;
    Quantity left = sum_of_terms();
    std::optional<Quantity> all;
    while (std::ranges::count(relations, peek()) > 0) {
      const std::string_view relation = take();
      const Quantity right = sum_of_terms();
      all = shaped(first, [&] {
        const Expr holds =
            compare(relation, left.scalar("what is compared"), right.scalar("what is compared"));
        return condition(all ? all->parts[0] * holds : holds);
      });
      left = right;
    }
    return all.value_or(left);
  }

  Quantity sum_of_terms() {
    const std::size_t first = next_;
    Quantity result = product();
    while (peek() == "+" || peek() == "-") {
      const bool adds = take() == "+";
      const Quantity term = product();
      result = shaped(first, [&] { return adds ? result + term : result - term; });
    }
    return result;
  }

  Quantity product() {
    const std::size_t first = next_;
    Quantity result = signed_power();
    while (peek() == "*" || peek() == "/") {
      const bool multiplies = take() == "*";
      const Quantity factor = signed_power();
      result = shaped(first, [&] { return multiplies ? result * factor : result / factor; });
    }
    return result;
  }

  /// -a^b is -(a^b), and a^b^c is a^(b^c).
  Quantity signed_power() {
    if (++depth_ > max_depth) fail(fmt::format("the formula is nested more than {} deep", max_depth));
    const std::size_t first = next_;
    Quantity result;
    if (accept("-")) {
      result = -signed_power();
    } else if (accept("+")) {
      result = signed_power();
    } else {
      result = primary();
      if (accept(".")) result = component(first, result);
      if (accept("^") || accept("**")) {
        const Quantity exponent = signed_power();
        result = shaped(first, [&] { return call(Op::power, result, exponent, "^"); });
      }
    }
    --depth_;
    return result;
  }

  Quantity component(std::size_t first, const Quantity& of) {
    if (peek() != "x" && peek() != "y") unexpected("x or y");
    const int index = take() == "x" ? 0 : 1;
    return shaped(first, [&] {
      if (of.shape() != Shape::vector)
        throw ShapeError(of.shape() == Shape::scalar
                             ? "a number has no components"
                             : "a matrix has no components; its first entry is (m * [1, 0]).x");
      Quantity part = of.parts[index];
      part.guard = of.guard;
      return part;
    });
  }

  std::vector<Quantity> list_until(std::string_view closing) {
    std::vector<Quantity> items{comparison()};
    while (accept(",")) items.push_back(comparison());
    expect(closing);
    return items;
  }

  Quantity primary() {
    const std::size_t first = next_;
    if (accept("(")) {
      Quantity inner = comparison();
      if (peek() == ",") fail("a vector is written in square brackets, as [a, b]");
      expect(")");
      return inner;
    }
    if (accept("[")) {
      const std::vector<Quantity> items = list_until("]");
      return shaped(first, [&] {
        if (items.size() != 2)
          throw ShapeError(fmt::format("a vector has two components, not {}", items.size()));
        return stacked(items[0], items[1]);
      });
    }
    if (!peek().empty() && starts_name(peek()[0])) {
      const std::string_view name = take();
      return accept("(") ? function_call(first, name) : variable(name);
    }
    double value = 0;
    const std::errc error = std::from_chars(peek().data(), peek().data() + peek().size(), value).ec;
    if (error == std::errc::result_out_of_range)
      fail(fmt::format("the number {:.24} is out of range", peek()));
    if (error != std::errc()) unexpected("a number, a name or \"(\"");
    take();
    return tree_.constant(value);
  }

  Quantity variable(std::string_view name) {
    if (const auto found = parser_.values_.find(name); found != parser_.values_.end()) return found->second;
    if (name == "x") return tree_.coordinate(Axis::x);
    if (name == "y") return tree_.coordinate(Axis::y);
    if (name == "t") return tree_.time();
    if (name == "pi") return tree_.constant(std::numbers::pi);
    if (parser_.tables_.contains(name))
      fail(fmt::format("{0} is a table; say where to read it, as in {0}(t)", name));
    if (find_function(name) != nullptr || std::ranges::count(special_forms, name) > 0)
      fail(fmt::format("{0} is a function; write {0}(...)", name));
    std::vector<std::string> known;
    known.reserve(parser_.values_.size());
    for (const auto& [defined, value] : parser_.values_) known.push_back(defined);
    known.insert(known.end(), variables.begin(), variables.end());
    unknown("name", name, known);
  }

  Quantity function_call(std::size_t first, std::string_view name) {
    if (const auto table = parser_.tables_.find(name); table != parser_.tables_.end()) {
      const Quantity argument = arguments_of(name, 1).front();
      return shaped(first, [&] {
        return Quantity(tree_.lookup(table->second, argument.scalar("what a table is given")));
      });
    }
    if (name == "sum") return series(first);
    if (name == "noise") return noise();
    if (name == "integral") return integral();
    const Function* function = find_function(name);
    if (function == nullptr) {
      if (parser_.values_.contains(name) || std::ranges::count(variables, name) > 0) {
        fail(fmt::format("{0} is not a function; to multiply, write {0}*(...)", name));
      }
      std::vector<std::string> known(special_forms.begin(), special_forms.end());
      for (const Function& candidate : functions()) known.emplace_back(candidate.name);
      for (const auto& [table, curve] : parser_.tables_) known.push_back(table);
      unknown("function", name, known);
    }
    const std::vector<Quantity> arguments = arguments_of(name, function->arity);
    for (const Quantity& argument : arguments) {
      if (function->differentiates) count_operations(argument);
    }
    return shaped(first, [&] { return function->build(arguments, name); });
  }

  std::vector<Quantity> arguments_of(std::string_view name, int arity) {
    constexpr std::array counts{"one argument", "two arguments", "three arguments"};
    std::vector<Quantity> arguments = list_until(")");
    if (std::ssize(arguments) != arity)
      fail(fmt::format("{} takes {}, not {}", name, counts.at(arity - 1), arguments.size()));
    return arguments;
  }

  Quantity noise() {
    if (!accept(")")) fail("noise() takes no arguments");
    if (!context_.noise) fail("noise() may be used only on the right of an equation and in initial data");
    return context_.noise();
  }

  Quantity integral() {
    const Quantity integrand = arguments_of("integral", 1).front();
    if (!context_.integral) fail("integral(...) may not be used here");
    count_operations(integrand);
    return integrand.each([&](Expr part) { return context_.integral(with_isotropic_pairs_joined(part)); });
  }

  /// sum(n, first, last, term): the term is read once for each n.
  Quantity series(std::size_t first_token) {
    if (peek().empty() || !starts_name(peek()[0])) unexpected("the name of the sum's index");
    const std::string index(take());
    if (peek() != ",")
      fail("sum adds up a series, as in sum(n, 1, 10, x^n); over the domain, write integral(u)");
    const long first = bound();
    const long last = bound();
    if (last < first) fail(fmt::format("the sum over {} runs from {} down to {}", index, first, last));
    expect(",");
    const std::size_t term = next_;
    Quantity total = tree_.constant(0);
    parser_.define(index, total, formula_.where);
    for (long n = first; n <= last; ++n) {
      next_ = term;
      parser_.values_[index] = tree_.constant(static_cast<double>(n));
      const Quantity addend = comparison();
      total = n == first ? addend : shaped(first_token, [&] { return total + addend; });
      check_size((last - n) * static_cast<long>(next_ - term));
    }
    parser_.forget(index);
    expect(")");
    return total;
  }

  long bound() {
    expect(",");
    const Quantity given = comparison();
    const std::optional<double> value =
        given.shape() == Shape::scalar ? given.parts[0].constant() : std::nullopt;
    if (!value || *value != std::floor(*value) || std::abs(*value) > max_tokens) {
      fail(fmt::format("a sum's bounds must be constant whole numbers, at most {} in size", max_tokens));
    }
    return static_cast<long>(*value);
  }

  Parser& parser_;
  Tree& tree_;
  const Formula& formula_;
  const Context& context_;
  std::vector<std::string_view> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

void Parser::check_new_name(const std::string& name, std::string_view where) const {
  if (name.empty() || !starts_name(name[0]) || first_token(name) != name) {
    throw InputError(where,
                     fmt::format("\"{:.64}\" cannot be used in formulas; use letters, digits and _", name));
  }
  if (std::ranges::count(variables, name) > 0 || values_.contains(name) || tables_.contains(name))
    throw InputError(where, fmt::format("the name \"{}\" is already in use; choose another", name));
}

void Parser::define(const std::string& name, Quantity value, std::string_view where) {
  check_new_name(name, where);
  values_.emplace(name, std::move(value));
}

void Parser::define_table(const std::string& name, std::shared_ptr<const Curve> curve,
                          std::string_view where) {
  check_new_name(name, where);
  tables_.emplace(name, std::move(curve));
}

Quantity Parser::parse(const Formula& formula, const Context& context) {
  if (formula.value.size() > max_length) {
    throw InputError(formula.where, fmt::format("the formula is longer than {} characters", max_length));
  }
  return Reader(*this, formula, context).whole();
}

std::vector<std::string_view> Parser::names_in(std::string_view text) {
  std::vector<std::string_view> names = tokenize(text);
  std::erase_if(names, [](std::string_view token) { return token.empty() || !starts_name(token[0]); });
  return names;
}

std::vector<std::string_view> Parser::variables_in(std::string_view text) {
  const std::vector<std::string_view> tokens = tokenize(text);
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (starts_name(tokens[i][0]) && tokens[i + 1] != "(" && (i == 0 || tokens[i - 1] != "."))
      names.push_back(tokens[i]);
  }
  return names;
}

}  // namespace equipde

#include "solver/expressions/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "data/error.hpp"

namespace equipde {
namespace {

struct Function {
  std::string_view name;
  int arity;
  Expr (*build)(Expr, Expr);
};

template <Op Operation>
constexpr Function pointwise(std::string_view name) {
  return {name, is_unary(Operation) ? 1 : 2, [](Expr a, Expr b) { return call(Operation, a, b); }};
}

template <Expr (*Invariant)(Expr)>
constexpr Function invariant(std::string_view name) {
  return {name, 1, [](Expr u, Expr /*same*/) { return Invariant(u); }};
}

constexpr std::array functions{
    invariant<lap>("lap"),
    invariant<grad_sq>("grad_sq"),
    invariant<grad_hess_grad>("grad_hess_grad"),
    invariant<hess_sq>("hess_sq"),
    Function{"grad_dot", 2, grad_dot},
    Function{"grad_cross", 2, grad_cross},
    Function{"div_grad", 2, div_grad},
    pointwise<Op::sin>("sin"),
    pointwise<Op::cos>("cos"),
    pointwise<Op::tan>("tan"),
    pointwise<Op::asin>("asin"),
    pointwise<Op::acos>("acos"),
    pointwise<Op::atan>("atan"),
    pointwise<Op::atan2>("atan2"),
    pointwise<Op::sinh>("sinh"),
    pointwise<Op::cosh>("cosh"),
    pointwise<Op::tanh>("tanh"),
    pointwise<Op::exp>("exp"),
    pointwise<Op::log>("log"),
    pointwise<Op::sqrt>("sqrt"),
    pointwise<Op::power>("pow"),
    pointwise<Op::abs>("abs"),
    pointwise<Op::sign>("sign"),
    pointwise<Op::floor>("floor"),
    pointwise<Op::min>("min"),
    pointwise<Op::max>("max"),
    pointwise<Op::erf>("erf"),
    pointwise<Op::erfc>("erfc"),
    Function{"ceil", 1, [](Expr a, Expr /*same*/) { return -call(Op::floor, -a); }},
    Function{"hypot", 2, [](Expr a, Expr b) { return call(Op::sqrt, a * a + b * b); }},
};

constexpr std::array<std::string_view, 4> variables{"x", "y", "t", "pi"};

const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? nullptr : found;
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
  Reader(Parser& parser, const Formula& formula, const std::function<Expr()>& noise)
      : parser_(parser),
        tree_(parser.tree_),
        formula_(formula),
        noise_(noise),
        tokens_(tokenize(formula.value)) {}

  Expr whole() {
    const Expr result = comparison();
    if (!peek().empty()) unexpected("an operator such as *");
    return result;
  }

 private:
  [[noreturn]] void fail(std::string_view what) const { throw InputError(formula_.where, what); }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    constexpr std::size_t shown = 24;
    const auto before = std::string_view(formula_.value).substr(0, peek().data() - formula_.value.data());
    std::string context(before.substr(before.size() - std::min(before.size(), shown)));
    std::ranges::replace_if(context, is_space, ' ');
    fail(fmt::format("expected {} {}, but found {}", wanted,
                     context.empty() ? "at the start" : fmt::format("after \"{}\"", context),
                     peek().empty() ? "the end" : fmt::format("\"{}\"", peek().substr(0, shown))));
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
  Expr comparison() {
    constexpr std::array<std::string_view, 6> relations{"<", "<=", ">", ">=", "==", "!="};
    Expr left = sum_of_terms();
    std::optional<Expr> all;
    while (std::ranges::count(relations, peek()) > 0) {
      const std::string_view relation = take();
      const Expr right = sum_of_terms();
      const Expr holds = compare(relation, std::exchange(left, right), right);
      all = all ? *all * holds : holds;
    }
    return all.value_or(left);
  }

  Expr sum_of_terms() {
    Expr result = product();
    while (peek() == "+" || peek() == "-") {
      const Op op = take() == "+" ? Op::add : Op::subtract;
      result = call(op, result, product());
    }
    return result;
  }

  Expr product() {
    Expr result = signed_power();
    while (peek() == "*" || peek() == "/") {
      const Op op = take() == "*" ? Op::multiply : Op::divide;
      result = call(op, result, signed_power());
    }
    return result;
  }

  /// -a^b is -(a^b), and a^b^c is a^(b^c).
  Expr signed_power() {
    if (++depth_ > max_depth) fail(fmt::format("the formula is nested more than {} deep", max_depth));
    Expr result;
    if (accept("-")) {
      result = -signed_power();
    } else if (accept("+")) {
      result = signed_power();
    } else {
      result = primary();
      if (accept("^") || accept("**")) result = call(Op::power, result, signed_power());
    }
    --depth_;
    return result;
  }

  Expr primary() {
    if (accept("(")) {
      const Expr inner = comparison();
      expect(")");
      return inner;
    }
    if (!peek().empty() && starts_name(peek()[0])) {
      const std::string_view name = take();
      return accept("(") ? function_call(name) : variable(name);
    }
    double value = 0;
    const std::errc error = std::from_chars(peek().data(), peek().data() + peek().size(), value).ec;
    if (error == std::errc::result_out_of_range)
      fail(fmt::format("the number {:.24} is out of range", peek()));
    if (error != std::errc()) unexpected("a number, a name or \"(\"");
    take();
    return tree_.constant(value);
  }

  Expr variable(std::string_view name) {
    if (const auto found = parser_.scope_.find(name); found != parser_.scope_.end()) return found->second;
    if (name == "x") return tree_.coordinate(Axis::x);
    if (name == "y") return tree_.coordinate(Axis::y);
    if (name == "t") return tree_.time();
    if (name == "pi") return tree_.constant(std::numbers::pi);
    if (find_function(name) != nullptr) fail(fmt::format("{0} is a function; write {0}(...)", name));
    std::vector<std::string> known;
    for (const auto& [defined, value] : parser_.scope_) known.push_back(defined);
    known.insert(known.end(), variables.begin(), variables.end());
    fail(unknown_name("name", name, known));
  }

  Expr function_call(std::string_view name) {
    if (name == "sum") return series();
    if (name == "noise") return noise();
    const Function* function = find_function(name);
    if (function == nullptr) {
      if (parser_.scope_.contains(name) || std::ranges::count(variables, name) > 0) {
        fail(fmt::format("{0} is not a function; to multiply, write {0}*(...)", name));
      }
      std::vector<std::string> known{"sum", "noise"};
      for (const Function& candidate : functions) known.emplace_back(candidate.name);
      fail(unknown_name("function", name, known));
    }
    std::vector<Expr> arguments{comparison()};
    while (accept(",")) arguments.push_back(comparison());
    expect(")");
    if (std::ssize(arguments) != function->arity) {
      fail(fmt::format("{} takes {}, not {}", name, function->arity == 1 ? "one argument" : "two arguments",
                       arguments.size()));
    }
    return function->build(arguments.front(), arguments.back());
  }

  Expr noise() {
    if (!accept(")")) fail("noise() takes no arguments");
    if (!noise_) fail("noise() may be used only on the right of an equation and in initial data");
    return noise_();
  }

  /// sum(n, first, last, term): the term is read once for each n.
  Expr series() {
    if (peek().empty() || !starts_name(peek()[0])) unexpected("the name of the sum's index");
    const std::string index(take());
    const long first = bound();
    const long last = bound();
    if (last < first) fail(fmt::format("the sum over {} runs from {} down to {}", index, first, last));
    expect(",");
    const std::size_t term = next_;
    Expr total = tree_.constant(0);
    parser_.define(index, total, formula_.where);
    for (long n = first; n <= last; ++n) {
      next_ = term;
      parser_.scope_[index] = tree_.constant(static_cast<double>(n));
      total = total + comparison();
      check_size((last - n) * static_cast<long>(next_ - term));
    }
    parser_.forget(index);
    expect(")");
    return total;
  }

  long bound() {
    expect(",");
    const std::optional<double> value = comparison().constant();
    if (!value || *value != std::floor(*value) || std::abs(*value) > max_tokens) {
      fail(fmt::format("a sum's bounds must be constant whole numbers, at most {} in size", max_tokens));
    }
    return static_cast<long>(*value);
  }

  Parser& parser_;
  Tree& tree_;
  const Formula& formula_;
  const std::function<Expr()>& noise_;
  std::vector<std::string_view> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
};

void Parser::define(const std::string& name, Expr value, std::string_view where) {
  if (name.empty() || !starts_name(name[0]) || first_token(name) != name) {
    throw InputError(where,
                     fmt::format("\"{:.64}\" cannot be used in formulas; use letters, digits and _", name));
  }
  if (std::ranges::count(variables, name) > 0 || !scope_.try_emplace(name, value).second) {
    throw InputError(where, fmt::format("the name \"{}\" is already in use; choose another", name));
  }
}

Expr Parser::parse(const Formula& formula, const std::function<Expr()>& noise) {
  if (formula.value.size() > max_length) {
    throw InputError(formula.where, fmt::format("the formula is longer than {} characters", max_length));
  }
  return Reader(*this, formula, noise).whole();
}

std::vector<std::string_view> Parser::names_in(std::string_view text) {
  std::vector<std::string_view> names = tokenize(text);
  std::erase_if(names, [](std::string_view token) { return token.empty() || !starts_name(token[0]); });
  return names;
}

}  // namespace equipde

// Turns a formula's text into a node of the tree.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "solver/expressions/formula.hpp"
#include "solver/expressions/tree.hpp"

namespace equipde {

/// The names that formulas may use besides x, y, t, pi and the functions.
using Scope = std::map<std::string, Expr, std::less<>>;

/// One parser reads all of a case's formulas, and its limits hold for them together. Throws InputError.
class Parser {
 public:
  static constexpr std::size_t max_length = 100'000;  ///< Characters in one formula.
  static constexpr int max_depth = 100;               ///< Brackets, signs and powers within each other.
  static constexpr long max_tokens = 1'000'000;       ///< With every `sum` written out.
  static constexpr int max_nodes = 200'000;           ///< Distinct operations.

  explicit Parser(Tree& tree) : tree_(tree) {}

  /// Refuses a name that is malformed, built in, or already defined.
  void define(const std::string& name, Expr value, std::string_view where);
  void forget(const std::string& name) { scope_.erase(name); }

  /// `noise` gives the value of each noise() in turn; without it there may be none.
  [[nodiscard]] Expr parse(const Formula& formula, const std::function<Expr()>& noise = {});

  /// The names in a formula, in order, with repeats.
  [[nodiscard]] static std::vector<std::string_view> names_in(std::string_view text);

 private:
  class Reader;

  Tree& tree_;
  Scope scope_;
  long tokens_read_ = 0;
};

}  // namespace equipde

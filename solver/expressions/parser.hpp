// Turns a formula's text into nodes of the tree.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "solver/expressions/formula.hpp"
#include "solver/expressions/quantity.hpp"

namespace equipde {

/// One parser reads all of a case's formulas, and its limits hold for them together. Throws InputError.
class Parser {
 public:
  static constexpr std::size_t max_length = 100'000;  ///< Characters in one formula.
  static constexpr int max_depth = 100;               ///< Brackets, signs and powers within each other.
  static constexpr long max_tokens = 1'000'000;       ///< With every `sum` written out.
  static constexpr int max_nodes = 200'000;           ///< Distinct operations.

  /// What a formula may use depends on where it stands. Without one of these it may not use that function.
  struct Context {
    std::function<Expr()> noise;  ///< The value of each noise() in turn.
    std::function<Expr(Expr integrand)> integral;
  };

  explicit Parser(Tree& tree) : tree_(tree) {}

  /// Both refuse a name that is malformed, built in, or already defined.
  void define(const std::string& name, Quantity value, std::string_view where);
  void define_table(const std::string& name, std::shared_ptr<const Curve> curve, std::string_view where);
  void forget(const std::string& name) { values_.erase(name); }

  [[nodiscard]] Quantity parse(const Formula& formula, const Context& context = {});

  /// The names in a formula, in order, with repeats; and those of them that are not called or components.
  [[nodiscard]] static std::vector<std::string_view> names_in(std::string_view text);
  [[nodiscard]] static std::vector<std::string_view> variables_in(std::string_view text);

 private:
  class Reader;

  void check_new_name(const std::string& name, std::string_view where) const;

  Tree& tree_;
  std::map<std::string, Quantity, std::less<>> values_;
  std::map<std::string, std::shared_ptr<const Curve>, std::less<>> tables_;
  long tokens_read_ = 0;
};

}  // namespace equipde

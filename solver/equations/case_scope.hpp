// The names that a case's formulas use, each defined when it is first needed, and the checks on formulas.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "solver/equations/system.hpp"
#include "solver/expressions/parser.hpp"

namespace equipde {

/// Everything here throws InputError.
class CaseScope {
 public:
  /// Defines the tables, and promises the parameters.
  CaseScope(const Case& problem, System& system);

  /// `define` is called when a formula first uses the name, so the order in the file does not matter. If the
  /// name then turns out to need itself, the message ends with `remedy`.
  void promise(const std::string& name, const std::string& where, std::string remedy,
               std::function<void()> define);
  /// Keeps the promise for a name, if there is one.
  void require(std::string_view name);
  void require_domain();

  /// After defining the names in it, but for `except`.
  [[nodiscard]] Quantity parse(const Formula& formula, const std::function<Expr()>& noise = {},
                               std::string_view except = {});
  /// `role` names the formula in messages.
  [[nodiscard]] std::vector<Expr> parse_as(Shape shape, const Formula& formula, std::string_view role,
                                           const std::function<Expr()>& noise = {});

  /// Pointwise in x, y, t, the parameters and whatever is in `allowed`.
  [[nodiscard]] Located<Expr> data(Expr value, const std::string& where, std::string_view role,
                                   int allowed = 0) const;
  /// A formula in x and y.
  [[nodiscard]] Located<Expr> region(const Formula& formula, std::string_view role);
  [[nodiscard]] Located<Expr> file_data(const FormulaOrFile& source);
  /// Holds what the engine is to run to the limits of `System`.
  void check_size(Expr value, const std::string& where) const;

  /// Each call gives noise that is independent of all other.
  [[nodiscard]] Expr white_noise(const std::string& where);
  [[nodiscard]] Expr initial_noise(const std::string& where);

  Parser parser;

 private:
  struct Promise {
    std::string where;
    std::string remedy;
    std::function<void()> define;
    bool is_in_progress = false;
  };

  struct FileWithGaps {
    const FormulaOrFile* source;
    Field cells;
    NodeId filled;
  };

  void define_parameter(const Parameter& parameter);
  void require_cells_in_domain(const FormulaOrFile& source, const Field& cells) const;
  Expr integral_of(Expr integrand, const std::string& where);
  int take_streams(const std::string& where);

  const Case& problem_;
  System& system_;
  Tree& tree_;
  std::map<std::string, Promise, std::less<>> promises_;
  int depth_ = 0;
  bool is_reading_domain_ = false;
  std::vector<FileWithGaps> files_awaiting_domain_;
  std::map<NodeId, Expr> integrals_;
  int noise_count_ = 0;
};

}  // namespace equipde

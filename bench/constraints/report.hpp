// Prints our figures beside the notebook's, and counts the hard constraints that fail.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace equipde::constraints {

struct Figure {
  std::string_view name;
  double ours;
  std::optional<double> notebook;
  std::optional<double> limit;  ///< For the violation of a hard constraint: what rounding may leave.
};

class Report {
 public:
  static void heading(std::string_view title) {
    fmt::print("\n{:<56}{:>11}{:>11}\n", title, "ours", "notebook");
  }

  void add(std::string_view model, std::initializer_list<Figure> figures) {
    for (const auto& [name, ours, notebook, limit] : figures) {
      const bool holds = !limit || std::abs(ours) <= *limit;
      violations_ += !holds;
      fmt::print("  {:<27}{:<27}{:>11.3g}{:>11}{}\n", model, name, ours,
                 notebook ? fmt::format("{:.3g}", *notebook) : "-",
                 limit ? (holds ? "  holds" : "  VIOLATED") : "");
      model = "";
    }
  }

  [[nodiscard]] int violations() const { return violations_; }

 private:
  int violations_ = 0;
};

}  // namespace equipde::constraints

// A JSON summary on which no comparison can pass by accident.
#pragma once

#include <nlohmann/json.hpp>
#include <ostream>
#include <utility>

namespace equipde::testing {

/// JSON writes NaN as null, and orders null below every number. Here a value is ordered only as the number
/// that it converts to, which throws if it is none, as does a key that is missing.
class Summary {
 public:
  explicit Summary(nlohmann::json value) : value_(std::move(value)) {}

  [[nodiscard]] Summary operator[](const char* key) const { return Summary(value_.at(key)); }
  [[nodiscard]] Summary operator[](int index) const { return Summary(value_.at(index)); }
  operator double() const { return value_.get<double>(); }

  [[nodiscard]] std::string text() const { return value_.get<std::string>(); }
  [[nodiscard]] std::size_t size() const { return value_.size(); }
  [[nodiscard]] bool contains(const char* key) const { return value_.contains(key); }
  [[nodiscard]] bool is_null() const { return value_.is_null(); }
  [[nodiscard]] Summary without(const char* key) const {
    nlohmann::json rest = value_;
    rest.erase(key);
    return Summary(std::move(rest));
  }

  bool operator==(const Summary& other) const { return *this == other.value_; }
  template <class T>
  bool operator==(const T& other) const {
    return !is_null() && value_ == other;
  }

  friend std::ostream& operator<<(std::ostream& stream, const Summary& summary) {
    return stream << summary.value_;
  }

 private:
  nlohmann::json value_;
};

}  // namespace equipde::testing

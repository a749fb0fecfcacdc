// Catches the message with which bad input is refused.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "data/error.hpp"

namespace equipde::testing {

/// Expects `action` to throw an InputError of one line, and returns that line.
template <class Action>
[[nodiscard]] std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    EXPECT_THAT(error.what(), ::testing::MatchesRegex("[^\n]+"));
    return error.what();
  }
  ADD_FAILURE() << "the input was accepted";
  return "";
}

}  // namespace equipde::testing

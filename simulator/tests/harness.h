// A small unit test harness: TEST(name) { CHECK(...); CHECK_EQUAL(actual, expected); }
#pragma once

#include <exception>
#include <source_location>
#include <string>
#include <string_view>
#include <type_traits>

namespace testing {

bool add(const char* file, const char* name, void (*body)());

// These end the current test.
[[noreturn]] void fail(const std::string& what,
                       std::source_location where = std::source_location::current());
[[noreturn]] void skip(const std::string& reason);

std::string show_integer(long long value);

template <typename T>
std::string show(const T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return show_integer(static_cast<long long>(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::to_string(value);
  } else {
    return '"' + std::string(value) + '"';
  }
}

// The expected value takes the type of the actual one, so that a literal needs no suffix.
template <typename T>
void check_equal(const T& actual, const std::type_identity_t<T>& expected, const char* text,
                 std::source_location where = std::source_location::current()) {
  if (!(actual == expected)) {
    fail(std::string(text) + " is " + show(actual) + ", not " + show(expected), where);
  }
}

template <typename Action>
void check_throws(Action action, std::string_view words,
                  std::source_location where = std::source_location::current()) {
  try {
    action();
  } catch (const std::exception& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) return;
    fail("the error is " + show(error.what()) + ", without " + show(words), where);
  }
  fail("nothing was thrown", where);
}

}  // namespace testing

#define TEST(name)                                                             \
  static void test_##name();                                                   \
  static const bool added_##name = testing::add(__FILE__, #name, test_##name); \
  static void test_##name()

#define CHECK(condition) ((condition) ? void() : testing::fail(#condition " is false"))
#define CHECK_EQUAL(actual, expected) testing::check_equal(actual, expected, #actual)
// The expression must throw an exception with `words` in its message.
#define CHECK_THROWS(expression, words) testing::check_throws([&] { (void)(expression); }, words)

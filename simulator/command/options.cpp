#include "command/options.h"

#include <charconv>

#include "support/system.h"

namespace command {
namespace {

constexpr size_t max_gpus = 8;

std::vector<gpu::Model> parse_gpus(const std::string& list) {
  std::vector<gpu::Model> gpus;
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    gpus.push_back(gpu::describe(list.substr(start, end - start), gpus.size()));
    start = end + 1;
  }
  if (!gpus.front().chip) {
    support::fail("%s cannot be simulated: the first GPU must be one of %s",
                  gpus.front().name.c_str(), gpu::chip_names().c_str());
  }
  if (gpus.size() > max_gpus) support::fail("at most %zu GPUs can be simulated", max_gpus);
  return gpus;
}

u32 parse_number(const std::string& option, const std::string& text, u32 lowest, u32 highest) {
  u32 number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != '\0' || number < lowest || number > highest) {
    support::fail("%s needs a number from %u to %u, not '%s'", option.c_str(), lowest, highest,
                  text.c_str());
  }
  return number;
}

}  // namespace

Options parse_options(std::span<char* const> arguments) {
  Options options;
  options.gpus = parse_gpus(isa::chips[0].name);
  auto next = arguments.begin();
  while (next != arguments.end()) {
    const std::string argument = *next++;
    if (argument == "--") break;
    if (argument == "--help" || argument == "-h") {
      options.help = true;
      return options;
    }
    if (argument == "--statistics" || argument == "--own-status") {
      (argument == "--statistics" ? options.statistics : options.own_status) = true;
      continue;
    }
    const size_t equals = argument.find('=');
    const std::string name = argument.substr(0, equals);
    if (name != "--arch" && name != "--seed" && name != "--fault-status") {
      support::fail("unknown argument '%s': the command goes after --", argument.c_str());
    }
    if (equals == argument.npos && next == arguments.end()) {
      support::fail("%s needs a value", name.c_str());
    }
    const std::string value = equals == argument.npos ? *next++ : argument.substr(equals + 1);
    if (name == "--arch") {
      options.gpus = parse_gpus(value);
    } else if (name == "--seed") {
      options.chance = support::Chance(parse_number(name, value, 0, UINT32_MAX));
    } else {
      options.fault_status = static_cast<int>(parse_number(name, value, 1, UINT8_MAX));
    }
  }
  if (next == arguments.end()) support::fail("no command: give one after --");
  options.command.assign(next, arguments.end());
  options.command.push_back(nullptr);
  return options;
}

}  // namespace command

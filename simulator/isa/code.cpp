#include "isa/code.h"

#include <utility>

namespace isa {

Code::Block* Code::read_block(u64 address) {
  Block& block = blocks_[address];
  if (block.generation == generation_) return &block;

  // The bytes past the block may be on a page that is not there.
  Bytes bytes{};
  if (!memory_.read(address, bytes) && !memory_.read(address, std::span(bytes).first(block_size))) {
    return nullptr;
  }
  if (bytes != block.bytes) block.instructions = {};
  block.address = address;
  block.generation = generation_;
  block.bytes = bytes;
  return &block;
}

const Instruction& Code::decoded(std::span<const std::byte> bytes) {
  // No instruction's encoding begins with that of another, so the first match is the right one.
  const std::string encoding(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  for (std::size_t size = word_size; size <= encoding.size(); size += word_size) {
    const auto known = by_encoding_.find(encoding.substr(0, size));
    if (known != by_encoding_.end()) return known->second;
  }
  Instruction instruction = decode(chip_, bytes);
  const std::string key = instruction.size == 0 ? encoding : encoding.substr(0, instruction.size);
  return by_encoding_[key] = std::move(instruction);
}

}  // namespace isa

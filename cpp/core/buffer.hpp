#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <type_traits>

namespace ampnn {

// Scratch space that starts uninitialised. It lies on the stack unless it is large, so that
// evaluating a single point allocates nothing.
template <typename Value>
class Buffer {
  static_assert(std::is_trivially_copyable_v<Value>);

 public:
  explicit Buffer(std::size_t size) {
    if (size * sizeof(Value) <= stack_.size()) return;
    heap_ = std::make_unique_for_overwrite<Value[]>(size);
    data_ = heap_.get();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Value* data() const { return data_; }
  Value& operator[](std::size_t index) const { return data_[index]; }

 private:
  alignas(Value) std::array<std::byte, 16384> stack_;
  std::unique_ptr<Value[]> heap_;
  Value* data_ = reinterpret_cast<Value*>(stack_.data());
};

}  // namespace ampnn

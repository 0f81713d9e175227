#include "optimiser/sharded.h"

#include <numeric>

#include "border.h"

namespace pytreerae::bindings {
namespace {

using RowKeys = py::array_t<RowKey>;

struct HeldShards {
  HeldShards(HeldGradients& gradients, int rank, int ranks)
      : held(gradients), native(gradients.recorded, rank, ranks) {}

  // Refused while it packs, as its gradients are.
  ShardedOptimiser& optimiser() {
    held.gradients();
    return native;
  }

  HeldGradients& held;
  ShardedOptimiser native;
};

std::unique_ptr<HeldShards> make_shards(HeldGradients& gradients, int rank, int ranks) {
  require(rank >= 0 && rank < ranks && ranks <= 1 << 16, "rank", "is out of range");
  return std::make_unique<HeldShards>(gradients, rank, ranks);
}

template <class Parameter>
void add_shard(HeldShards& self, Parameter& parameter, const py::array& values,
               const py::array& squares, float rate, float epsilon, float decay) {
  require_rule(rate, epsilon, decay);
  ShardedOptimiser::Shard shard = self.optimiser().shard_of(parameter);
  shard.rule = {rate, epsilon, shard.rule.scale, decay};
  shard.values = data<float>(values, "values", {shard.count, shard.width});
  shard.squares = data<float>(squares, "squares", {shard.count, shard.width});
  self.optimiser().add(shard);
}

// Asks Python for the bytes of all the messages, and keeps a view of each.
struct Outbox {
  char* operator()(const std::vector<std::size_t>& sizes) {
    const py::gil_scoped_acquire locked;
    const py::ssize_t total = std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
    const py::object given = room(total);
    require(py::isinstance<py::array>(given), "room", "must give an array");
    std::uint8_t* const start = data<std::uint8_t>(given, "room", {total});
    std::uint8_t* at = start;
    for (const std::size_t size : sizes) {
      messages.append(py::array_t<std::uint8_t>(static_cast<py::ssize_t>(size), at, given));
      at += size;
    }
    return reinterpret_cast<char*>(start);
  }

  const py::function& room;
  py::list messages;
};

std::vector<Message> inbox(const std::vector<py::array>& arrays) {
  std::vector<Message> messages;
  for (const py::array& array : arrays) {
    const std::uint8_t* bytes = data<const std::uint8_t>(array, "a message", {kAnySize});
    messages.push_back(
        {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(array.size())});
  }
  return messages;
}

py::list pack_gradients(HeldShards& self, int first, int last, bool halved,
                        const py::function& room, const std::optional<py::function>& meanwhile) {
  ShardedOptimiser& optimiser = self.optimiser();
  require(first >= 0 && first <= last && last <= optimiser.parameters(), "first and last",
          "are out of range");
  Outbox outbox{room, py::list()};
  self.held.apply(meanwhile, [&](const std::function<void()>& call) {
    optimiser.pack_gradients(first, last, {halved}, std::ref(outbox), call);
  });
  return outbox.messages;
}

RowKeys update_shards(HeldShards& self, const std::vector<py::array>& arrays, bool halved,
                      float rate_scale) {
  ShardedOptimiser& optimiser = self.optimiser();
  const std::vector<Message> messages = inbox(arrays);
  std::vector<RowKey> changed;
  {
    const Unlocked unlocked;
    changed = optimiser.update(messages, {halved}, rate_scale);
  }
  return RowKeys(static_cast<py::ssize_t>(changed.size()), changed.data());
}

py::object pack_values(HeldShards& self, const py::array& keys, bool halved,
                       const py::function& room) {
  const ShardedOptimiser& optimiser = self.optimiser();
  const RowKey* first = data<const RowKey>(keys, "keys", {kAnySize});
  const std::vector<RowKey> wanted(first, first + extent(keys, 0));
  Outbox outbox{room, py::list()};
  {
    const Unlocked unlocked;
    optimiser.pack_values(wanted, {halved}, std::ref(outbox));
  }
  return outbox.messages[0];
}

void unpack_values(HeldShards& self, const std::vector<py::array>& arrays, bool halved) {
  ShardedOptimiser& optimiser = self.optimiser();
  const std::vector<Message> messages = inbox(arrays);
  const Unlocked unlocked;
  optimiser.unpack_values(messages, {halved});
}

void store_shards(HeldShards& self) {
  ShardedOptimiser& optimiser = self.optimiser();
  const Unlocked unlocked;
  optimiser.store();
}

template <class Parameter>
void bind_add(py::class_<HeldShards>& shards) {
  shards.def("add", &add_shard<Parameter>, py::keep_alive<1, 2>(), py::keep_alive<1, 3>(),
             py::keep_alive<1, 4>());
}

}  // namespace

void bind_sharded(py::module_& module) {
  py::class_<HeldShards> shards(module, "ShardedOptimiser");
  shards.def(py::init(&make_shards), py::keep_alive<1, 2>())
      .def("pack_gradients", &pack_gradients)
      .def("update", &update_shards)
      .def("pack_values", &pack_values)
      .def("unpack_values", &unpack_values)
      .def("store", &store_shards);
  bind_add<Weights>(shards);
  bind_add<LookupTable>(shards);
}

}  // namespace pytreerae::bindings

#include "search/guess.h"

#include <cmath>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "runtime/buffer.h"

namespace pytreerae {

Guess::Guess(const Autoencoder& model, const GivenTree* given) : model_(model) {
  if (!given) {
    put_in_order(add_node(nullptr, -1));
    return;
  }
  for (int i = 0; i < given->size; ++i) add_node(nullptr, given->slots[i]);
  Node* root = nullptr;
  for (int i = 0; i < given->size; ++i) {
    Node& node = *owned_[i];
    if (given->heads[i] < 0) {
      root = &node;
      node.slot = -1;
    } else {
      node.head = owned_[given->heads[i]].get();
      node.head->children.push_back(&node);
      if (given->siblings[i] >= 0) node.sibling = owned_[given->siblings[i]].get();
    }
    node.sibling_matrix = given->sibling_matrices[i];
    node.place = given->places[i];
  }
  if (root) put_in_order(root);
  if (order_.size() != owned_.size()) throw std::invalid_argument("the heads do not form a tree");
}

Node* Guess::add_node(Node* head, int slot) {
  Node& node = *owned_.emplace_back(std::make_unique<Node>());
  const auto stride = [](int width) { return round_up(width, kRowPadding); };
  const int hidden = stride(model_.hidden()), word = stride(model_.word_size());
  const int marks = stride(model_.mark_width());
  node.memory.resize(8 * hidden + 5 * word + 4 * marks + kRowPadding);
  void* start = node.memory.data();
  std::size_t room = node.memory.size() * sizeof(float);
  auto* next = static_cast<float*>(std::align(kRowPadding * sizeof(float), 0, start, room));
  const auto deal = [&](int size, std::initializer_list<float**> rows) {
    for (float** row : rows) *row = std::exchange(next, next + size);
  };
  for (Encoding* encoding : {&node.soft, &node.hard}) {
    deal(word, {&encoding->x});
    deal(marks, {&encoding->marks});
    deal(hidden, {&encoding->input, &encoding->h, &encoding->message});
  }
  deal(hidden, {&node.delta, &node.u});
  deal(word, {&node.dx, &node.word_prior, &node.searched_query});
  deal(marks, {&node.dmarks, &node.mark_prior});
  node.head = head;
  node.slot = slot;
  node.number = born_++;
  if (head) head->children.push_back(&node);
  return &node;
}

void Guess::put_in_order(Node* root) {
  order_.assign(1, root);
  for (std::size_t next = 0; next < order_.size(); ++next) {
    const std::vector<Node*>& children = order_[next]->children;
    order_.insert(order_.end(), children.begin(), children.end());
  }
}

template <class X, class Addend, class Y>
void Guess::multiply(const Linear& matrix, bool transposed, const std::vector<Node*>& nodes,
                     const X& x, const Addend& addend, const Y& y) {
  if (nodes.empty()) return;
  inputs_.clear();
  addends_.clear();
  outputs_.clear();
  for (Node* node : nodes) {
    inputs_.push_back(x(*node));
    addends_.push_back(addend(*node));
    outputs_.push_back(y(*node));
  }
  const auto product = transposed ? &Linear::multiply_transposed : &Linear::multiply;
  (matrix.*product)(0, inputs_.data(), addends_[0] ? addends_.data() : nullptr, outputs_.data(),
                    static_cast<int>(nodes.size()));
}

const float* Guess::encode(Encoding Node::* which) {
  const Kernels& kernel = kernels();
  const int hidden = model_.hidden();
  chosen_.clear();
  for (Node* node : order_) {
    if (std::exchange((node->*which).has_input, true)) continue;
    (node->*which).has_state = false;
    chosen_.push_back(node);
  }
  const auto input = [&](Node& node) { return (node.*which).input; };
  multiply(
      model_.word_in, false, chosen_, [&](Node& node) { return (node.*which).x; },
      [&](Node&) { return model_.up_bias.data(); }, input);
  if (model_.mark_in) {
    multiply(
        *model_.mark_in, false, chosen_, [&](Node& node) { return (node.*which).marks; }, input,
        input);
  }
  for (auto at = order_.rbegin(); at != order_.rend(); ++at) {
    Node& node = **at;
    Encoding& encoding = node.*which;
    if (std::exchange(encoding.has_state, true)) continue;
    std::copy_n(encoding.input, hidden, encoding.h);
    for (Node* child : node.children)
      kernel.add_scaled(encoding.h, (child->*which).message, 1, hidden);
    kernel.tanh(encoding.h, hidden);
    if (!node.head) continue;
    model_.relations_up.multiply(node.slot, &encoding.h, nullptr, &encoding.message, 1);
    (node.head->*which).has_state = false;
  }
  return (order_[0]->*which).h;
}

void Guess::send_down(const float* gradient) {
  for (auto at = order_.rbegin(); at != order_.rend(); ++at) {
    if ((*at)->is_wanted && (*at)->head) (*at)->head->is_wanted = true;
  }
  for (Node* node : order_) {
    if (!std::exchange(node->is_wanted, false)) continue;
    if (node->head) {
      model_.relations_up.multiply_transposed(node->slot, &node->head->delta, nullptr, &node->delta,
                                              1);
    } else {
      std::copy_n(gradient, model_.hidden(), node->delta);
    }
    kernels().tanh_backward(node->delta, node->soft.h, model_.hidden());
  }
}

void Guess::find_input_gradients(const std::vector<Node*>& nodes) {
  const auto delta = [](Node& node) { return node.delta; };
  const auto nothing = [](Node&) { return nullptr; };
  multiply(model_.word_in, true, nodes, delta, nothing, [](Node& node) { return node.dx; });
  if (!model_.mark_in) return;
  multiply(*model_.mark_in, true, nodes, delta, nothing, [](Node& node) { return node.dmarks; });
}

void Guess::find_priors(const float* vector, const std::vector<Node*>& fresh) {
  const Kernels& kernel = kernels();
  const int hidden = model_.hidden(), size = model_.word_size();
  Node& root = *order_[0];
  if (!std::equal(vector, vector + hidden, root.u)) {
    std::copy_n(vector, hidden, root.u);
    root.has_u = false;
  }
  for (Node* node : order_) {
    if (!node->head) continue;
    node->has_u &= node->head->has_u && (!node->sibling || node->sibling->has_u);
    if (node->has_u) continue;
    const float* addend = model_.down_bias.data();
    if (node->sibling) {
      model_.siblings.multiply(node->sibling_matrix, &node->sibling->u, &addend, &node->u, 1);
      addend = node->u;
    }
    model_.relations_down.multiply(node->slot, &node->head->u, &addend, &node->u, 1);
    kernel.tanh(node->u, hidden);
  }
  for (Node* node : order_) node->has_u = true;

  const auto u = [](Node& node) { return node.u; };
  multiply(
      model_.word_out, false, fresh, u, [&](Node&) { return model_.word_bias.data(); },
      [](Node& node) { return node.word_prior; });
  for (Node* node : fresh) {
    if (!model_.linear_output) kernel.tanh(node->word_prior, size);
    for (int j = 0; j < size; ++j) node->word_prior[j] *= model_.sharpness;
  }
  if (!model_.mark_out) return;
  multiply(
      *model_.mark_out, false, fresh, u, [&](Node&) { return model_.mark_bias.data(); },
      [](Node& node) { return node.mark_prior; });
}

void Guess::link_siblings(Node& head) {
  const auto key = [&](const Node* node) {
    return std::tuple(model_.slot_relations[node->slot], model_.slot_offsets[node->slot],
                      node->number);
  };
  std::sort(head.children.begin(), head.children.end(),
            [&](const Node* a, const Node* b) { return key(a) < key(b); });
  Node* left = nullptr;
  for (Node* child : head.children) {
    Node* sibling = left && std::get<0>(key(left)) == std::get<0>(key(child)) ? left : nullptr;
    child->has_u &= std::exchange(child->sibling, sibling) == sibling;
    left = child;
  }
  head.soft.has_state = head.hard.has_state = false;
}

void Guess::regrow(const Growth& growth) {
  for (Node* node : order_) {
    auto& children = node->children;
    const auto faded = [&](Node* child) {
      return !(node->soft.marks[child->slot] > growth.prune_below);
    };
    const auto end = std::remove_if(children.begin(), children.end(), faded);
    if (end == children.end()) continue;
    children.erase(end, children.end());
    link_siblings(*node);
  }
  put_in_order(order_[0]);
  if (order_.size() < owned_.size()) {
    for (Node* node : order_) node->is_wanted = true;
    const auto dropped = [](const auto& node) { return !std::exchange(node->is_wanted, false); };
    owned_.erase(std::remove_if(owned_.begin(), owned_.end(), dropped), owned_.end());
  }

  std::vector<std::pair<Node*, int>> wanted;
  for (const auto& node : owned_) {
    for (int slot = 0; slot < model_.marks().slots; ++slot) {
      if (!(node->soft.marks[slot] > growth.above)) continue;
      const auto fills = [&](const Node* child) { return child->slot == slot; };
      if (std::none_of(node->children.begin(), node->children.end(), fills)) {
        wanted.emplace_back(node.get(), slot);
      }
    }
  }
  // No vector holds a sentence with a word for every two of its numbers.
  if (2 * (owned_.size() + wanted.size()) > static_cast<std::size_t>(model_.hidden())) return;
  for (const auto& [head, slot] : wanted) add_node(head, slot);
  for (const auto& [head, slot] : wanted) link_siblings(*head);
  put_in_order(order_[0]);
}

void Guess::settle_places() {
  std::vector<std::tuple<bool, float, int, int, Node*>> ranked;
  for (Node* head : order_) {
    ranked.clear();
    for (Node* child : head->children) {
      const float* places = child->soft.marks + model_.marks().places();
      float expected = 0;
      for (int place = 1; place < MarkColumns::kPlaces; ++place) expected += place * places[place];
      // Siblings past the last place all expect it, and fall back on their ranks.
      const int offset = model_.slot_offsets[child->slot];
      ranked.emplace_back(offset > 0, expected > 0 ? std::round(100 * expected) : 0,
                          std::abs(offset), child->number, child);
    }
    std::sort(ranked.begin(), ranked.end());
    int counts[2] = {0, 0};
    for (const auto& entry : ranked) std::get<4>(entry)->place = counts[std::get<0>(entry)]++;
  }
}

std::vector<Node*> Guess::reading_order() const {
  std::vector<Node*> order;
  std::vector<std::pair<int, Node*>> pending{{1, order_[0]}};  // an offset of 0 is a head itself
  while (!pending.empty()) {
    const auto [offset, node] = pending.back();
    pending.pop_back();
    if (offset == 0) {
      order.push_back(node);
      continue;
    }
    const std::ptrdiff_t first = pending.size();
    pending.emplace_back(0, node);
    for (Node* child : node->children) {
      const int distance = child->place + 1;
      pending.emplace_back(model_.slot_offsets[child->slot] > 0 ? distance : -distance, child);
    }
    std::sort(pending.begin() + first, pending.end(), std::greater<>());
  }
  return order;
}

}  // namespace pytreerae

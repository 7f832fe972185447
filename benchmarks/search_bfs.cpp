// The puzzle of search.py, as a plain breadth-first search: a queue, and a table of parents.
// It reads the room from its arguments, and prints its processor seconds and the states seen.
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <queue>
#include <string>
#include <unordered_map>

using Mask = unsigned __int128;  // the blocks, under the player's place in the top byte

struct Hash {
    size_t operator()(Mask state) const noexcept {
        uint64_t mixed = (uint64_t(state) * 0x9E3779B97F4A7C15 ^ uint64_t(state >> 64));
        mixed = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15;
        return mixed ^ mixed >> 32;
    }
};

int main(int count, char **rows) {
    std::string cells;
    for (int row = 1; row < count; row++) cells += rows[row];
    int width = cells.size() / (count - 1), moves[] = {-width, width, -1, 1};
    Mask one = 1, start = Mask(cells.find('@')) << 120;
    for (size_t place = 0; place < cells.size(); place++)
        if (cells[place] == '$') start |= one << place;

    std::unordered_map<Mask, Mask, Hash> came_from{{start, 0}};
    std::queue<Mask> queue{{start}};
    for (; !queue.empty(); queue.pop()) {
        Mask state = queue.front();
        for (int move : moves) {
            int player = int(state >> 120) + move;
            Mask blocks = state & ((one << 120) - 1);
            if (cells[player] == '#') continue;
            if (blocks >> player & 1) {
                if (cells[player + move] == '#' || blocks >> (player + move) & 1) continue;
                blocks ^= one << player | one << (player + move);
            }
            Mask after = Mask(player) << 120 | blocks;
            if (came_from.try_emplace(after, state).second) queue.push(after);
        }
    }
    printf("%f %zu\n", double(clock()) / CLOCKS_PER_SEC, came_from.size());
}

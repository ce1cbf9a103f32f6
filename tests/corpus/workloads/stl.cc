// C++ standard containers and algorithms; most jobs share the allocator.
#include "stages.h"

#include <algorithm>
#include <map>
#include <queue>
#include <random>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

static std::vector<unsigned> numbers;
static std::vector<std::string> words;
static volatile size_t sink;

static void tree()
{
	std::map<unsigned, int> counts;
	for (unsigned number : numbers)
		counts[number]++;
	sink = counts.size();
}

static void hash()
{
	std::unordered_map<std::string, int> counts;
	for (const auto &word : words)
		counts[word]++;
	sink = counts.size();
}

static void sort()
{
	auto copy = words;
	std::sort(copy.begin(), copy.end());
	sink = copy[0].size();
}

static void heap()
{
	std::priority_queue<unsigned> queue;
	for (unsigned number : numbers)
		queue.push(number);
	for (; !queue.empty(); queue.pop())
		sink = queue.top();
}

static void stream()
{
	std::stringstream text;
	for (unsigned number : numbers)
		text << number << ' ';
	for (unsigned number; text >> number;)
		sink = number;
}

int main(int argc, char **argv)
{
	static const job jobs[] = {
		{ "tree", tree }, { "hash", hash },	{ "sort", sort },
		{ "heap", heap }, { "stream", stream },
	};
	std::mt19937 random(1);

	for (int i = 0; i < 6000; i++) {
		numbers.push_back(random());
		words.push_back("customer/order/" + std::to_string(random() % 5000));
	}
	return run(argc, argv, jobs, COUNT(jobs));
}

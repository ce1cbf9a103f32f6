/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Monte Carlo moves of particles, each of which feels a few neighbours, through virtual calls. */
#include <cmath>
#include <ctime>
#include <fstream>
#include <memory>
#include <random>
#include <string>
#include <vector>

struct Particle {
	double x = 0, y = 0, z = 0;
	std::vector<const Particle *> neighbours;

	virtual ~Particle() = default;
	virtual double potential(double distance) const
	{
		return std::exp(-distance) / (1 + distance);
	}

	double energy() const
	{
		double sum = 0;

		for (const Particle *other : neighbours)
			sum += other->potential(
				std::hypot(x - other->x, y - other->y, z - other->z));
		return sum;
	}
};

struct Gas {
	std::vector<std::unique_ptr<Particle>> particles;
	std::mt19937 random;
	std::uniform_real_distribution<double> shift{ -1, 1 };

	explicit Gas(size_t count) : particles(count)
	{
		for (auto &particle : particles)
			particle = std::make_unique<Particle>();
		for (auto &particle : particles) {
			particle->y = shift(random);
			particle->neighbours = { &pick(), &pick(), &pick(), &pick() };
		}
	}

	Particle &pick()
	{
		return *particles[random() % particles.size()];
	}

	void step()
	{
		for (int move = 0; move < 500; move++) {
			Particle &particle = pick();
			double before = particle.energy(), x = particle.x;

			particle.x = shift(random);
			if (particle.energy() > before + std::abs(shift(random)))
				particle.x = x;
		}
	}
};

static double seconds_on(clockid_t clock)
{
	timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	Gas gases[] = { Gas(120), Gas(3000000) };
	std::ofstream truth(argv[1]);

	truth << std::fixed << "time,label,steps,cpu\n";
	for (int turn = 0; turn < argc - 2; turn++) {
		double used = seconds_on(CLOCK_THREAD_CPUTIME_ID);
		double start = seconds_on(CLOCK_MONOTONIC), end = start + std::stod(argv[turn + 2]);
		long steps = 0;

		for (; seconds_on(CLOCK_MONOTONIC) < end; steps++)
			gases[turn % 2].step();
		truth << start << (turn % 2 ? ",large," : ",small,") << steps << ','
		      << seconds_on(CLOCK_THREAD_CPUTIME_ID) - used << '\n';
	}
	truth << seconds_on(CLOCK_MONOTONIC) << ",end,0,0" << std::endl;
	return !truth;
}

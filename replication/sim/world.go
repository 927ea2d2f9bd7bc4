package sim

import (
	"math/rand/v2"
	"slices"
	"time"

	"example.org/ums/contentlist"
	"example.org/ums/replication"
)

// world is a scenario being played.
type world struct {
	Scenario
	network
	tally
	// habits decides who reads and posts what. It is kept apart from the
	// network's chance, so that every strategy meets the same demand.
	habits  *rand.Rand
	sizes   zipf
	agents  []*agent
	targets []*target
	readers []*reader
	posts   map[contentlist.ID]*post
}

type target struct {
	home *replica
	// carriers are the replicas elsewhere.
	carriers []*replica
	posts    []*post
}

// replica is what one agent has of one target.
type replica struct {
	agent   *agent
	target  *target
	list    *contentlist.List
	summary contentlist.Summary
	readers []*reader
	// ties are those that it visits: the home, and then any other carriers.
	// visitors are the carriers that come to exchange the list with it.
	ties, visitors []*replica
	pulling        int
	turn           queue
	// lacking are the posts whose large bodies have not been fetched ahead.
	lacking []*post
	// Until online a reader counts as that, and until asked the home wants a copy here.
	online, asked time.Duration
	// standIn is where the home has said to make look-ups.
	standIn *replica
	// unreported counts the look-ups of which the home does not know.
	unreported int

	// What the home knows of this replica.
	leased             time.Duration
	subscribed, placed bool
	demand, missed     replication.Demand
	// Until appointed it stands in for the home. Otherwise it may be sentTo one that does.
	appointed time.Duration
	sentTo    *replica
}

func newWorld(s Scenario) *world {
	w := &world{
		Scenario: s,
		network:  network{chance: rand.New(rand.NewPCG(s.Seed, 0)), loss: s.Loss, partition: s.Partition},
		habits:   rand.New(rand.NewPCG(s.Seed, 1)),
		sizes:    newZipf(s.Agents),
		posts:    map[contentlist.ID]*post{},
	}
	w.minutes = make([]Minute, (s.Length+time.Minute-1)/time.Minute)
	for i := range s.Agents {
		w.agents = append(w.agents, newAgent(i, w.habits))
	}
	links := rand.New(rand.NewPCG(s.Seed, 2))
	for _, home := range w.agents[:s.Homes] {
		for _, i := range links.Perm(s.Agents - s.Homes)[:s.Peers] {
			home.peers = append(home.peers, w.agents[s.Homes+i])
		}
	}
	for i := range s.Targets {
		t := &target{}
		t.home = newReplica(w.agents[i%s.Homes], t)
		w.targets = append(w.targets, t)
	}
	popularity := newZipf(s.Targets)
	for i := range s.Readers {
		at := i
		if i >= s.Agents {
			at = w.sizes.draw(w.habits)
		}
		// The largest agents are the last, so that they are not the homes.
		w.readers = append(w.readers, w.follow(w.agents[s.Agents-1-at], w.targets[popularity.draw(w.habits)]))
	}
	return w
}

func newList() *contentlist.List { return contentlist.Open(contentlist.Memory{}) }

func newReplica(a *agent, t *target) *replica {
	r := &replica{agent: a, target: t, list: newList()}
	r.summary = must(r.list.Summary())
	if t.home != nil {
		r.ties = []*replica{t.home}
	}
	a.replicas = append(a.replicas, r)
	return r
}

// at returns an agent's replica of the target, or nil.
func (t *target) at(a *agent) *replica {
	if i := slices.IndexFunc(a.replicas, func(r *replica) bool { return r.target == t }); i >= 0 {
		return a.replicas[i]
	}
	return nil
}

// carry is at, but makes the replica if there is none.
func (t *target) carry(a *agent) *replica {
	if t.at(a) == nil {
		t.carriers = append(t.carriers, newReplica(a, t))
	}
	return t.at(a)
}

// follow makes a new reader.
func (w *world) follow(a *agent, t *target) *reader {
	r := &reader{replica: t.carry(a), wants: rand.New(rand.NewPCG(w.habits.Uint64(), 2))}
	r.replica.readers = append(r.replica.readers, r)
	return r
}

// on asks the strategy.
func (w *world) on(occasion replication.Occasion, r *replica) replication.Actions {
	return w.Strategy.On(replication.Event{
		Occasion: occasion, AtHome: r == r.target.home, Readers: len(r.readers),
		Online: r.online > w.now, Asked: r.asked > w.now, Data: w.Data,
	})
}

func (w *world) over() bool { return w.now >= w.Length+w.Settle }

func (w *world) within(d time.Duration) time.Duration {
	return time.Duration(w.habits.Int64N(int64(d)))
}

// zipf holds the running sums of 1, 1/2, 1/3 and so on.
type zipf []float64

func newZipf(count int) zipf {
	z, sum := make(zipf, count), 0.0
	for i := range z {
		sum += 1 / float64(i+1)
		z[i] = sum
	}
	return z
}

func (z zipf) draw(chance *rand.Rand) int {
	i, _ := slices.BinarySearch(z, chance.Float64()*z[len(z)-1])
	return i
}

// must is for lists in memory, which nothing damages: an error is a bug.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

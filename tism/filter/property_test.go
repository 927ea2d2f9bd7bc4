package filter

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

// A sample is a random filter, with a bit for each model event that it matches.
type sample struct {
	Filter
	events *big.Int
}

func samples(t *testing.T, seed uint64, count int) []sample {
	d, events := newDice(seed), modelEvents()
	var made []sample
	for range count {
		m := d.model(1+d.IntN(3), modelNames...)
		s := sample{parsed(t, m.text), new(big.Int)}
		for i, event := range events {
			if m.match(event) {
				s.events.SetBit(s.events, i, 1)
			}
		}
		made = append(made, s)
	}
	return made
}

// A score counts how often a relation was found where the model has it.
type score struct{ found, held int }

func (s *score) add(t *testing.T, what string, f, g Filter, found, held bool) {
	t.Helper()
	if found && !held {
		t.Fatalf("wrongly %s: %s | %s", what, f, g)
	}
	if found {
		s.found++
	}
	if held {
		s.held++
	}
}

func (s *score) atLeast(t *testing.T, what string, percent int) {
	t.Helper()
	t.Logf("%s: found %d of %d", what, s.found, s.held)
	if s.held < 500 || s.found*100 < s.held*percent {
		t.Errorf("%s: found only %d of %d", what, s.found, s.held)
	}
}

func TestTreeClausesAndTextAgreeWithTheModel(t *testing.T) {
	events := modelEvents()
	for _, s := range samples(t, 1, 200) {
		again := parsed(t, s.String())
		check.Equal(t, "canonical text", again.Key(), s.Key())
		for i, event := range events {
			want := s.events.Bit(i) == 1
			if s.Match(event) != want || matchByClauses(again, event) != want {
				t.Fatalf("%s on %s: want %v", s, event, want)
			}
		}
	}
}

func matchByClauses(f Filter, event Attrs) bool {
	return slices.ContainsFunc(f.alternatives(), func(c clause) bool {
		return all(c, func(d *condition) bool { return d.holds(event[d.name].point()) })
	})
}

func TestCoversAndOverlapsAreNeverWrong(t *testing.T) {
	// Whether text of some shape has some digest is always in doubt, so those are counted apart.
	var covered, disjoint, byDigest score
	filters := slices.DeleteFunc(samples(t, 2, 300), func(s sample) bool { return s.events.Sign() == 0 })
	for _, f := range filters {
		for _, g := range filters {
			shared := new(big.Int).And(f.events, g.events)
			covered.add(t, "covered", f.Filter, g.Filter, f.Covers(g.Filter), shared.Cmp(g.events) == 0)
			apart := &disjoint
			if strings.Contains(f.String(), "digest") || strings.Contains(g.String(), "digest") {
				apart = &byDigest
			}
			apart.add(t, "disjoint", f.Filter, g.Filter, !f.Overlaps(g.Filter), shared.Sign() == 0)
		}
	}
	covered.atLeast(t, "covered", 85)
	disjoint.atLeast(t, "disjoint", 95)
	byDigest.atLeast(t, "disjoint, with digests", 80)
}

func TestAQueryReachesEveryOfferThatMayAnswerIt(t *testing.T) {
	var spared score
	d, events, queries := newDice(3), modelEvents(), samples(t, 3, 200)
	for range 100 {
		// The offer stands for the records that match it and have no other attribute.
		text, namesB := "("+d.model(1, "a").text+")", d.IntN(2) == 0
		if namesB {
			text += " and (" + d.model(1, "b").text + ")"
		}
		offer, records := parsed(t, text), new(big.Int)
		for i, event := range events {
			if offer.Match(event) && (namesB || event["b"] == missing) {
				records.SetBit(records, i, 1)
			}
		}
		for _, q := range queries {
			if namesB || !slices.Contains(q.Names(), "b") {
				spared.add(t, "not reached", q.Filter, offer, !q.Reaches(offer), new(big.Int).And(q.events, records).Sign() == 0)
			}
		}
	}
	spared.atLeast(t, "not reached", 90)
}

// A router passes on only the wider filter, so the narrower must attract
// nothing more, even by a doubt.
func TestTheWiderFilterAttractsAllThatTheNarrowerDoes(t *testing.T) {
	filters := samples(t, 4, 200)
	for name, r := range map[string]struct{ includes, attracted func(Filter, Filter) bool }{
		"covers": {Filter.Covers, Filter.Overlaps}, "serves": {Filter.Serves, Filter.Reaches},
	} {
		attracts := make([]big.Int, len(filters))
		for i, f := range filters {
			for bit, q := range filters {
				if r.attracted(q.Filter, f.Filter) {
					attracts[i].SetBit(&attracts[i], bit, 1)
				}
			}
		}
		var included score
		for i, f := range filters {
			for k, g := range filters {
				if attracts[k].Sign() != 0 {
					included.add(t, name, f.Filter, g.Filter, r.includes(f.Filter, g.Filter), new(big.Int).AndNot(&attracts[k], &attracts[i]).Sign() == 0)
				}
			}
		}
		included.atLeast(t, name, 50)
	}
}

func TestASpentJudgeErrsOnTheSafeSide(t *testing.T) {
	many := func(format string) Filter {
		return parsed(t, "a in ("+repeated(`"%d"`, ", ", 24)+") and ("+repeated(format, " or ", MaxClauses)+")")
	}
	f, g := many("b = %d and c = 1"), many("b = %d and c = 2")
	check.Equal(t, "disjoint, but costly to prove", f.Overlaps(g), true)
	check.Equal(t, "covered, but costly to prove", many("b = %d and c > 0").Covers(g), false)
	check.Equal(t, "itself", f.Covers(f), true)
}

func TestTheIndexFindsWhatAScanDoes(t *testing.T) {
	d, events, filters := newDice(5), modelEvents(), append(samples(t, 5, 200), sample{})
	var index Index[int]
	held := map[int]Filter{}
	for range 600 {
		if key := d.IntN(80); d.IntN(4) == 0 {
			index.Remove(key)
			delete(held, key)
		} else {
			held[key] = pick(d, filters...).Filter
			index.Add(key, held[key])
		}
		g, event := pick(d, filters...).Filter, pick(d, events...)
		same := func(what string, found func(func(int) bool), holds func(Filter) bool) {
			var want []int
			for key, f := range held {
				if holds(f) {
					want = append(want, key)
				}
			}
			slices.Sort(want)
			if got := slices.Sorted(found); !slices.Equal(got, want) {
				t.Fatalf("%s (%s; %s): got %v, want %v", what, g, event, got, want)
			}
		}
		same("matching", index.Matching(event), func(f Filter) bool { return f.Match(event) })
		for what, holds := range map[string]func(Filter, Filter) bool{"covering": Filter.Covers, "serving": Filter.Serves} {
			found := slices.DeleteFunc(slices.Collect(index.Candidates(g)), func(key int) bool { return !holds(held[key], g) })
			same(what, slices.Values(found), func(f Filter) bool { return holds(f, g) })
		}
		same("reaching", index.Reaching(g), func(f Filter) bool { return f.Reaches(g) })
		same("reached by", index.ReachedBy(g), g.Reaches)
		check.Equal(t, "length", index.Len(), len(held))
	}
	for key := range held {
		index.Remove(key)
	}
	check.Equal(t, "terms left", len(index.anchors)+len(index.mentions), 0)
}

func TestTheIndexFindsAnOfferByItsDigests(t *testing.T) {
	var index Index[int]
	for i := range 1000 {
		index.Add(i, summed(t, []Attrs{{"author": String(fmt.Sprint("Author ", i))}})[0])
	}
	query := parsed(t, `author = "AUTHOR 7"`)
	check.Equal(t, "found", slices.Contains(slices.Collect(index.ReachedBy(query)), 7), true)
	if tried := index.mentions.count(query.clauses[0][0].probes()); tried > 10 {
		t.Errorf("the query is tried against %d offers", tried)
	}
}

func TestTheIndexPrefersARareEquality(t *testing.T) {
	var index Index[int]
	for i := range 1000 {
		index.Add(i, parsed(t, `age > 1 and kind = "book" and serial = `+Int(int64(i)).Literal()))
	}
	if tried := index.anchors.count(append(probesAt("kind", String("book")), probesAt("age", Int(2))...)); tried > 1 {
		t.Errorf("every book is tried against %d filters", tried)
	}
}

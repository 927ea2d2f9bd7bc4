package filter

import (
	"maps"
	"slices"
	"strings"
)

// MaxOffers is the most offers that a [Summary] gives, unless its records are
// of hundreds of sorts that have no attribute in common.
const MaxOffers = 8

const (
	// offerLength is what a summary loosens an offer down to, if it can.
	offerLength = 4 << 10
	// namesLength bounds an offer that only names its attributes. It leaves
	// room for one narrow test, and takes any record that passes Attrs.Check.
	namesLength = MaxLength - 2<<10
)

// Summary turns records into a few offers. Its memory grows with the number of
// names, and not of records. The zero Summary is ready for use.
type Summary struct {
	tables []*table
	keyed  map[string]*table // by each attribute that all of a table's records have
}

// A table sums up records that have an attribute in common. It becomes one clause.
type table struct {
	count   int
	columns map[string]*column
	length  int // of the clause that only names the columns
}

// Add takes in a record. One with no attributes is left out, since every query
// names one, and so are attributes that [Attrs.Check] would refuse for their name
// or their number.
func (s *Summary) Add(record Attrs) {
	names := slices.DeleteFunc(record.Names(), func(name string) bool {
		return record[name] == missing || s.keyed[name] == nil && (name == "" || len(name) > MaxName || FoldName(name) != name)
	})
	if len(names) == 0 {
		return
	}
	t := s.tableFor(names)
	t.count++
	for _, name := range names {
		if t.columns[name] == nil {
			if t.length+namingLength(name) > namesLength {
				continue
			}
			t.columns[name], t.length = newColumn(name), t.length+namingLength(name)
		}
		t.columns[name].add(record[name].point())
		if t.columns[name].count == t.count {
			s.keyed[name] = t
		}
	}
}

func namingLength(name string) int { return len(writeName(name)) + len(" any and ") }

// tableFor returns a table that, with these names, still has a column that is
// never missing and fits in an offer.
func (s *Summary) tableFor(names []string) *table {
	for _, name := range names {
		if t := s.keyed[name]; t != nil && t.columns[name].count == t.count && t.hasRoom(names) {
			return t
		}
	}
	if s.keyed == nil {
		s.keyed = map[string]*table{}
	}
	s.tables = append(s.tables, &table{columns: map[string]*column{}})
	return s.tables[len(s.tables)-1]
}

func (t *table) hasRoom(names []string) bool {
	length := t.length
	for _, name := range names {
		if t.columns[name] == nil {
			length += namingLength(name)
		}
	}
	return length <= namesLength
}

// Offers returns offers that pass CheckOffer, of which one is reached by every
// query that an added record matches and has the attributes for. Offers are
// public, so they give no value: only short digests of text, round bounds of
// numbers, and years. Where that does not fit they give less.
func (s *Summary) Offers() []Filter {
	var offers []Filter
	for tables := range slices.Chunk(s.tables, max(1, (len(s.tables)+MaxOffers-1)/MaxOffers)) {
		offers = append(offers, offersOf(tables)...)
	}
	return offers
}

// offersOf returns one offer for tables, or more if they do not fit in one.
func offersOf(tables []*table) []Filter {
	if len(tables) <= MaxClauses {
		var clauses []string
		for _, t := range tables {
			clauses = append(clauses, t.clause(offerLength/len(tables)))
		}
		offer, err := Parse(strings.Join(clauses, " or "))
		if err == nil {
			return []Filter{offer}
		}
		if len(tables) == 1 {
			panic(err) // One table's clause is made to fit.
		}
	}
	return append(offersOf(tables[:len(tables)/2]), offersOf(tables[len(tables)/2:])...)
}

// clause loosens the longest of its columns' tests until they fit in length.
// Of the columns that are never missing, the one with the shortest test stays narrow.
func (t *table) clause(length int) string {
	names := slices.Sorted(maps.Keys(t.columns))
	choices := make([][]string, len(names))
	narrow, total := -1, 0
	for i, name := range names {
		optional := t.columns[name].count < t.count
		choices[i] = t.columns[name].tests(optional)
		total += len(choices[i][0]) + len(" and ")
		if !optional && (narrow < 0 || len(choices[i][0]) < len(choices[narrow][0])) {
			narrow = i
		}
	}
	for i, name := range names {
		if i != narrow {
			choices[i] = append(choices[i], writeName(name)+" any")
		}
	}
	for total > length {
		longest := -1
		for i, tests := range choices {
			if len(tests) > 1 && (longest < 0 || len(tests[0]) > len(choices[longest][0])) {
				longest = i
			}
		}
		if longest < 0 {
			break
		}
		total -= len(choices[longest][0]) - len(choices[longest][1])
		choices[longest] = choices[longest][1:]
	}
	chosen := make([]string, len(choices))
	for i, tests := range choices {
		chosen[i] = tests[0]
	}
	return strings.Join(chosen, " and ")
}

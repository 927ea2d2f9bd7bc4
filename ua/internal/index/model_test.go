package index

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/tism"
)

// note is a message as the model knows it. Its texts are of letters that only
// lower case changes, so the model needs none of the package's folding.
type note struct {
	fields map[string]string
	parts  []string
}

func randomText(r *rand.Rand, most int) string {
	letters := []rune("aAbcжЖé日本語한")
	text := make([]rune, 1+r.IntN(most))
	for i := range text {
		text[i] = letters[r.IntN(len(letters))]
	}
	return string(text)
}

var modelFields = []string{"subject", "to", "message-id", "x-tag"}

func randomNote(r *rand.Rand) note {
	n := note{fields: map[string]string{}}
	for _, name := range modelFields {
		if r.IntN(4) > 0 {
			n.fields[name] = randomText(r, 12)
		}
	}
	for range r.IntN(3) {
		n.parts = append(n.parts, randomText(r, 80))
	}
	return n
}

func (n note) mail() string {
	text := "Content-Type: multipart/mixed; boundary=x\r\n"
	for name, value := range n.fields {
		text += name + ": " + value + "\r\n"
	}
	text += "\r\n"
	for _, part := range n.parts {
		text += "--x\r\nContent-Transfer-Encoding: base64\r\n\r\n" + base64.StdEncoding.EncodeToString([]byte(part)) + "\r\n"
	}
	return text + "--x--\r\n"
}

func (n note) meets(q Query) bool {
	texts := n.parts
	switch q.In {
	case InField:
		value, ok := n.fields[q.Field]
		if texts = []string{value}; !ok {
			return false
		}
	case InGist:
		texts = slices.Concat(texts, []string{n.fields["subject"], n.fields["to"]})
	case InMessage:
		texts = slices.Concat(texts, slices.Collect(maps.Values(n.fields)), slices.Collect(maps.Keys(n.fields)), []string{"content boundary"})
	}
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(q.Text)) }
	return q.Text == "" || slices.ContainsFunc(texts, has)
}

func randomQuery(r *rand.Rand) Query {
	q := Query{In: Scope(r.IntN(4)), Field: modelFields[r.IntN(len(modelFields))]}
	if r.IntN(15) > 0 {
		q.Text = randomText(r, 4)
	}
	return q
}

type model map[tism.ID]note

func (notes model) find(queries ...Query) (ids []tism.ID) {
	for _, id := range slices.SortedFunc(maps.Keys(notes), tism.ID.Compare) {
		if !slices.ContainsFunc(queries, func(q Query) bool { return !notes[id].meets(q) }) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (notes model) grow(m *mailbox, r *rand.Rand, count int) {
	for range count {
		n := randomNote(r)
		notes[m.add(n.mail())[0]] = n
	}
}

func TestRandomOperationsAgreeWithAModel(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r, m, notes := rand.New(rand.NewPCG(seed, 0)), newMailbox(t), model{}
			var unfinished []*batch // as other processes would have them
			for range 200 {
				ids := m.ids()
				switch choice := r.IntN(20); {
				case choice < 5 || len(ids) == 0:
					notes.grow(m, r, 1+r.IntN(4))
				case choice < 8:
					id := ids[r.IntN(len(ids))]
					m.remove(id)
					delete(notes, id)
				case choice < 9:
					check.OK(t, m.apply(func(tx *kv.Tx) { id := ids[r.IntN(len(ids))]; Remove(tx, id); Add(tx, id); Add(tx, id) }))
				case choice < 12:
					m.now.Add(r.Int64N(retryAfter.Microseconds()))
					_, err := m.Step(t.Context())
					check.OK(t, err)
				case choice < 13:
					unfinished = append(unfinished, m.read(t.Context(), ids[max(len(ids)-8, 0):], stepBudget))
				case choice < 14 && len(unfinished) > 0:
					check.OK(t, m.commit(t.Context(), unfinished[0]))
					unfinished = unfinished[1:]
				default:
					queries, choose := []Query{randomQuery(r), randomQuery(r)}[r.IntN(2):], chooseAll
					if r.IntN(2) == 0 {
						choose = chooseNone
					}
					if got, want := m.findAfter(choose, queries...), notes.find(queries...); !slices.Equal(got, want) {
						t.Fatalf("%+v found %d messages, not %d", queries, len(got), len(want))
					}
				}
				m.check()
			}
			if len(m.warnings) > 0 {
				t.Error(m.warnings)
			}
		})
	}
}

func TestSegmentsOfManyPagesAgreeWithTheModel(t *testing.T) {
	r, m, notes := rand.New(rand.NewPCG(9, 0)), newMailbox(t), model{}
	notes.grow(m, r, 600)
	m.settle()
	if largest := slices.MaxFunc(m.segments(), func(a, b segment) int { return a.Size - b.Size }); largest.Size < 7*pageSize {
		t.Fatalf("the largest segment is only %+v", largest)
	}
	for range 50 {
		if q := randomQuery(r); !slices.Equal(m.find(q), notes.find(q)) {
			t.Fatalf("%+v found %d messages, not %d", q, len(m.find(q)), len(notes.find(q)))
		}
	}
}

func TestIndexersShareTheWork(t *testing.T) {
	r, m, notes := rand.New(rand.NewPCG(5, 0)), newMailbox(t), model{}
	for range 30 {
		notes.grow(m, r, 8)
		var others sync.WaitGroup
		for range 3 {
			others.Go(func() {
				for range 3 {
					if _, err := m.Step(t.Context()); err != nil {
						t.Error(err)
					}
				}
			})
		}
		for range 3 {
			id := m.ids()[r.IntN(len(notes))]
			m.remove(id)
			delete(notes, id)
			if q := randomQuery(r); !slices.Equal(m.find(q), notes.find(q)) {
				t.Errorf("%+v went wrong", q)
			}
		}
		others.Wait()
		m.check()
	}
}

func TestRemovedMessagesLeaveNothing(t *testing.T) {
	r, m := rand.New(rand.NewPCG(6, 0)), newMailbox(t)
	model{}.grow(m, r, 40)
	secret := m.add("Subject: xylophone\n\nxylophone")[0]
	m.settle()
	traces := func() (count int) {
		probes, _ := probesFor("xyl", bodyZone)
		for _, s := range m.segments() {
			check.OK(t, m.peek(func(tx *kv.Tx) { s.open(tx).having(probes...).each(func(slot) { count++ }) }))
		}
		return count
	}
	if m.remove(secret); traces() != 1 || m.find(Query{Text: "xyl"}) != nil {
		t.Error("a removal should hide the message at once")
	}
	if check.OK(t, m.Purge(t.Context())); traces() != 0 {
		t.Error("its grams are still there")
	}
	for _, id := range m.ids() {
		m.remove(id)
	}
	if m.settle(); len(m.segments()) != 0 {
		t.Errorf("an empty mailbox has %+v", m.segments())
	}
	m.check()
}

// Sizes add up here, which is the worst that a merge can do.
func TestMessagesThatComeOneAtATimeAreRewrittenOnlyAFewTimes(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	var all []segment
	added, rewritten := 0, 0
	for i := range batchNumber(20_000) {
		size := 1000 + r.IntN(1000)
		if r.IntN(200) == 0 {
			size *= 100
		}
		all, added = append(all, segment{First: i, Size: size}), added+size
		for run := nextRun(all); run != nil; run = nextRun(all) {
			merged, at := segment{First: run[0].First}, slices.Index(all, run[0])
			for _, s := range run {
				merged.Size += s.Size
			}
			all, rewritten = slices.Replace(all, at, at+len(run), merged), rewritten+merged.Size
		}
	}
	if rewritten > 7*added || len(all) > 8*added/maxMerged {
		t.Errorf("%d bytes were rewritten as %d, and left in %d segments", added, rewritten, len(all))
	}
}

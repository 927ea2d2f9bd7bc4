package thread

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/tism"
)

func TestAround(t *testing.T) {
	letter := func(id byte, name, parent string, at tism.Time) Letter {
		return Letter{ID: tism.ID{id}, Name: name, Parent: parent, Time: at, Unsigned: id == 9}
	}
	for name, c := range map[string]struct {
		all  []Letter
		want []byte
	}{
		"an answer dated before its parent": {[]Letter{letter(1, "b", "a", 1), letter(2, "a", "", 5), letter(3, "x", "", 3)}, []byte{2, 1}},
		"answers to a missing message":      {[]Letter{letter(1, "b", "a", 2), letter(2, "c", "a", 1), letter(3, "d", "c", 3)}, []byte{1, 2, 3}},
		"a circle":                          {[]Letter{letter(1, "a", "b", 1), letter(2, "b", "a", 2)}, []byte{2, 1}},
		"its own parent":                    {[]Letter{letter(1, "a", "a", 1)}, []byte{1}},
		"a saved twin":                      {[]Letter{letter(9, "a", "", 1), letter(1, "a", "", 2)}, []byte{1}},
		"not there":                         {[]Letter{letter(2, "a", "", 1)}, nil},
	} {
		var got []byte
		for _, l := range Around(tism.ID{1}, c.all) {
			got = append(got, l.ID[0])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSift(t *testing.T) {
	// Each letter is "name parent author recipients...".
	for name, c := range map[string]struct {
		thread []string
		people string
	}{
		"a mailing list":        {[]string{"1 - ann list", "2 1 bob list", "3 2 cat list bob"}, "ann list bob cat"},
		"an answer off it":      {[]string{"1 - ann list", "2 1 bob ann", "3 2 ann bob list"}, "ann list"},
		"a blind answer to all": {[]string{"1 - ann bob", "2 1 cat ann bob"}, "ann bob cat"},
		"one to some":           {[]string{"1 - ann bob dan", "2 1 cat ann bob"}, "ann bob dan"},
		"all were blind":        {[]string{"1 - ann ann", "2 1 bob ann", "3 1 cat ann"}, "ann"},
		"a missing parent":      {[]string{"2 1 bob list", "3 1 cat list"}, "bob list cat"},
	} {
		var thread []Exchange
		for _, text := range c.thread {
			f := strings.Fields(text)
			thread = append(thread, Exchange{Letter: Letter{Name: f[0], Parent: f[1]}, From: f[2:3], To: f[3:]})
		}
		if _, people := Sift(thread); strings.Join(people, " ") != c.people {
			t.Errorf("%s: got %q, want %s", name, people, c.people)
		}
	}
}

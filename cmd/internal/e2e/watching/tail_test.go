package watching

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestTailShowsEachAlertOnce(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Bob.Ums("watch", "add", "disks", "disk")
	tails := []*rig.Process{w.Bob.Start("tail", "alerts", "--json").Ready(), w.Bob.AddPhone().Start("tail", "alerts", "--json").Ready()}
	for _, subject := range []string{"Disk one", "Lunch", "Disk two"} {
		w.Alice.Ums("send", w.Bob.Address, "-s", subject, "-m", "So.", "--wait")
	}
	for _, tail := range tails {
		rig.Await(t, "tail shows two alerts", func() bool { return strings.Count(tail.Stdout.String(), "\n") >= 2 })
		var subjects []string
		for _, m := range rig.Decode[rig.Message](t, tail.Stop()) {
			subjects = append(subjects, m.Subject)
		}
		slices.Sort(subjects) // Either device may have filed either.
		check.Same(t, "what tail shows", subjects, []string{"Disk one", "Disk two"})
	}
}

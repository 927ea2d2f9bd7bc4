package peers

import (
	"fmt"
	"testing"

	"example.org/ums/keys"
	"example.org/ums/replication/choice"
	"example.org/ums/tism"
)

func TestTheLedgerIsBounded(t *testing.T) {
	l := newLedger()
	for i := range maxRecords + 10 {
		l.begin(keys.Domain(fmt.Sprintf("d%d.example", i)), 0).end(choice.Failed, 0)
	}
	e := l.begin("b.example", 0)
	for i := range byte(2 * maxPassed) {
		e.passOver(tism.ID{i})
	}
	if len(l.records) != maxRecords || len(e.record.passed) != maxPassed {
		t.Errorf("it has %d peers, and %d bodies for one", len(l.records), len(e.record.passed))
	}
}

func TestAPeerIsPassedOverForOneBodyOnly(t *testing.T) {
	l, sources := newLedger(), []keys.Domain{"b.example", "c.example"}
	rule := choice.Rule{Model: choice.Priority, Priority: sources}
	l.begin("b.example", 0).passOver(tism.ID{1})
	for body, want := range map[tism.ID]keys.Domain{{1}: "c.example", {2}: "b.example"} {
		if e, _ := l.choose(rule, sources, body); e.domain != want {
			t.Errorf("chose %s, want %s", e.domain, want)
		}
	}
}

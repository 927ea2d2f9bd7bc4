package peers

import (
	"fmt"
	"testing"
	"time"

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

func TestASlowSourceComesBeforeOneThatFailedOrLied(t *testing.T) {
	for _, outcome := range []choice.Outcome{choice.Failed, choice.Corrupt} {
		l, body := newLedger(), tism.ID{1}
		l.begin("bad.example", 0).end(outcome, 0)
		l.begin("slow.example", 0).passOver(body)
		if e, _ := l.choose(choice.Rule{}, []keys.Domain{"bad.example", "slow.example"}, body); e.domain != "slow.example" {
			t.Errorf("after outcome %d it chose %s", outcome, e.domain)
		}
	}
}

func TestOnlyAPeerThatIsAskedGetsARecord(t *testing.T) {
	l := newLedger()
	if l.choose(choice.Rule{}, []keys.Domain{"b.example", "c.example", "d.example"}, tism.ID{}); len(l.records) != 1 {
		t.Errorf("one request made %d records", len(l.records))
	}
}

func TestASlowLineIsNotChokedWithRequests(t *testing.T) {
	// At 1 Mbit/s, eight chunks at once take 17 seconds.
	asked := 0
	for waited := time.Duration(0); waited < 17*time.Second && asked < maxSources; {
		asked++
		waited += patience(0, asked)
	}
	if asked > 6 {
		t.Errorf("%d sources are asked for one chunk", asked)
	}
}

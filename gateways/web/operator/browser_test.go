package operator_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/gateways/web/operator"
	"example.org/ums/gateways/web/operator/history"
	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
)

// recordMonth gives a view the history of an office, whose server was twice stopped.
func (v *view) recordMonth() {
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
	reading := history.Reading{Stored: 31 << 30}
	for back := 30 * 24 * time.Hour; back > 0; {
		step := history.Spans[2].Step
		for _, span := range []history.Span{history.Spans[1], history.Spans[0]} {
			if back <= span.Step*time.Duration(span.Slots) {
				step = span.Step
			}
		}
		back -= step
		if hours := back.Hours(); hours > 300 && hours < 350 || hours > 14 && hours < 17 {
			continue
		}
		busy := int64(step.Minutes()) / 6
		if hour := now.Add(-back).Hour(); hour >= 8 && hour < 18 || step > 3*time.Hour {
			busy *= 5
		}
		reading.Sent += busy + random.Int64N(busy)
		reading.Received += busy + random.Int64N(3*busy)
		reading.Stored += random.Int64N(busy) << 20
		v.reading.Store(new(reading))
		check.OK(v.t, v.book.Sample(v.t.Context(), now.Add(-back)))
	}
}

// peersUpTo is an agent that lists made-up peers beside its own, since so many could not be run.
type peersUpTo struct {
	wire.Caller
	count *atomic.Int32
}

func (p peersUpTo) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	reply, err := p.Caller.Request(ctx, op, body)
	var page wire.Reply[[]wire.Peer]
	if op != wire.Peers.Name || codec.Decode(reply, &page) != nil || page.Value == nil || len(*page.Value) == 0 {
		return reply, err
	}
	for i := len(*page.Value); i < int(p.count.Load()); i++ {
		*page.Value = slices.Insert(*page.Value, 0, wire.Peer{Domain: keys.Domain(fmt.Sprintf("branch-%d.example", i)), Endpoints: []string{"unused"}})
	}
	return codec.Encode(page), err
}

func TestEveryPageInABrowser(t *testing.T) {
	w, id := stranded(t)
	var peers atomic.Int32
	v := serve(t, w.A, func(c *operator.Config) {
		c.Agent = peersUpTo{c.Agent, &peers}
		c.Condition = func() operator.Condition {
			return operator.Condition{Version: "1.0.0", BackedUp: time.Now().Add(-7 * time.Hour), Nodes: []wire.NodeStatus{
				{Name: "one.a.example:4643", Role: wire.Leader, Position: 81234, Version: "1.0.0"}, {Name: "two.a.example:4643", Role: wire.Away},
			}}
		}
		c.Examine = func(context.Context) ([]operator.Finding, error) {
			return []operator.Finding{
				{Area: "server", Check: "a.example", Verdict: "ok", Detail: "running for 3 days"},
				{Area: "backup", Check: "last", Verdict: "warning", Detail: "there has been none", Mend: "run `umsd backup FILE` every day"},
				{Area: "dns", Check: "DKIM a.example", Verdict: "failure", Detail: "it says <b>שלום</b>", Mend: "publish `<i>" + strings.Repeat("k", 300) + "`"},
			}, nil
		}
	})
	v.recordMonth()
	for _, name := range []keys.Name{"carol", "dmitri.o'neill", keys.Name(strings.Repeat("w", 50))} {
		w.A.AddUser(name)
	}
	tatest.Operate(w.A, wire.SetQuota, wire.Account{Name: "alice", Quota: w.Alice.Used() * 11 / 10})

	password := v.newPassword()
	tab := browsertest.Open(t, v.url+"/operator/")
	tab.Inspect("login")
	tab.Type("[name=password]", string(password)+"\r")
	tab.Sees("#health", "Taking mail")
	for span, gaps := range map[string]int{"day": 1, "month": 1} {
		tab.Go("/operator/?span=" + span)
		check.Equal(t, "gaps in the "+span, browsertest.Eval[int](tab, `document.querySelector(".plot").querySelectorAll(".gap").length`), gaps)
		tab.Inspect("overview-" + span)
	}
	tab.Await(`(document.getElementById("history").scrollIntoView(), true)`)
	tab.Inspect("overview-below")
	for name, path := range map[string]string{
		"users": "users", "user": "user?name=alice", "removal": "user/remove?name=alice", "queue": "queue", "trace": "trace?id=" + id, "peers-1": "peers",
	} {
		tab.Go("/operator/" + path)
		tab.Inspect(name)
	}

	tab.Go("/operator/users/add")
	tab.Click("[value=own]", "")
	tab.Type("[name=name]", "no one\r")
	tab.Sees(".refusal", "is not a user name")
	tab.Inspect("add")
	tab.Await(`document.querySelector("[name=name]").value = "erin"`)
	tab.Click("button.primary", "Add")
	tab.Sees(".copyable", "ums-join-")
	tab.Inspect("welcome")

	tab.Go("/operator/doctor")
	tab.Click("button", "Run the checks")
	tab.Sees(".mend code", "<i>kkk")
	tab.Sees(".failure", "<b>שלום</b>")
	tab.Inspect("doctor")

	w.A.StartChild("north.example")
	w.A.StartChild("the-southern-regional-office.example")
	tatest.Operate(w.A, wire.BlockPeer, "spam.example")
	for _, count := range []int32{8, 200} {
		peers.Store(count)
		tab.Go("/operator/peers")
		tab.Sees("#total", fmt.Sprintf("%d other servers, 1 behind", count))
		check.Equal(t, "branches on the map", browsertest.Eval[int](tab, `document.querySelectorAll("line.branch").length`), 2)
		tab.Inspect(fmt.Sprint("peers-", count))
	}
	tab.Sees(".map p", "193 more")
	tab.Click("button", "Block b.example")
	tab.Click("#question button", "Block")
	tab.Sees("#note", "b.example is blocked")
}

package accounts

import (
	"encoding/base64"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

type trace struct {
	ID    string
	Posts []struct {
		From, Status, Reason, Next string
		Tries                      int
		Receipt                    struct{ Home string }
	}
	Entries []struct{ Via, Peer, Owner string }
}

func traceAt(s *rig.Server, id string) trace {
	s.T.Helper()
	return rig.Only(s.T, rig.Decode[trace](s.T, s.Umsd("trace", id, "--json")+"\n"))
}

func TestAnOperatorFollowsAMessageThroughAnOutageAQuotaAndABlock(t *testing.T) {
	w := newWorld(t)
	w.Acquaint()
	w.B.Stop()
	id := w.Alice.Send(w.Bob.Address, "-s", "a secret subject", "-m", "hello").ID
	rig.Await(t, "it has been tried", func() bool { return traceAt(w.A, id).Posts[0].Tries > 0 })
	listed := strings.Fields(strings.Split(w.A.Umsd("queue"), "\n")[1])[0]
	waiting := rig.Only(t, traceAt(w.A, listed).Posts)
	check.Equal(t, "while it waits", waiting.From+" "+waiting.Status, "alice queued")
	check.Equal(t, "it has a reason and a next try", waiting.Reason != "" && waiting.Next != "", true)
	t.Log(w.A.Umsd("trace", listed))

	w.B.Start("user", "quota", "bob", "12KiB").Fails(0, "nothing is deleted")
	w.B.Serve()
	rig.Await(t, "it waits for room", func() bool {
		w.A.Umsd("queue", "retry", "b.example")
		return strings.Contains(w.A.Umsd("trace", listed), "quota")
	})
	w.B.Umsd("user", "quota", "bob", "1GiB")
	w.A.Umsd("queue", "retry")
	w.A.AwaitEmptyQueue()
	delivered := rig.Only(t, traceAt(w.A, strings.ToUpper(listed)).Posts)
	check.Equal(t, "once it is delivered", delivered.Status+" "+delivered.Receipt.Home, "delivered b.example")
	there := rig.Only(t, traceAt(w.B, id).Entries)
	check.Equal(t, "at the other end", there.Via+" "+there.Peer+" "+there.Owner, "peer a.example bob")
	t.Log(w.A.Umsd("trace", id), w.B.Umsd("trace", id))

	w.B.Stop()
	id = w.Alice.Send(w.Bob.Address, "-m", "again").ID
	w.A.Start("peer", "block", "b.example").Fails(0, "1 post")
	w.A.AwaitEmptyQueue()
	failed := rig.Only(t, traceAt(w.A, id).Posts)
	check.Equal(t, "after a block", failed.Status, "failed")
	rig.WantContains(t, failed.Reason, "block")

	w.A.Start("trace", strings.Repeat("a", 30)).Fails(1, "knows of no message")
	w.A.Start("trace", "<1234@mail.example>").Fails(2, "no message id")
}

func TestTheReplyOfSubmissionNamesAMessageToTrace(t *testing.T) {
	w := newWorld(t)
	password := w.A.Umsd("user", "add", "carol", "--hosted")
	smtp := dial(t, w.doors["smtp"])
	smtp.ask("EHLO client.example", "250 ")
	smtp.ask("AUTH PLAIN "+base64.StdEncoding.EncodeToString([]byte("\x00carol\x00"+password)), "235")
	smtp.ask("MAIL FROM:<carol@a.example>", "250")
	smtp.ask("RCPT TO:<alice@a.example>", "250")
	smtp.ask("DATA", "354")
	_, id, _ := strings.Cut(smtp.ask("From: carol@a.example\r\nSubject: hello\r\n\r\nHello.\r\n.", ""), "250 2.0.0 OK: queued as ")
	check.Equal(t, "its sender", traceAt(w.A, id).Posts[0].From, "carol")
	check.Equal(t, "the id that its recipient sees", rig.Only(t, w.Alice.Ls()).ID, id)
}

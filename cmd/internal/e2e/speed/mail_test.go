//go:build linux

package speed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

// mailResult is what is needed of mailbench's output.
type mailResult struct {
	Rate     float64               `json:"visible_per_s"`
	Notified struct{ P50 float64 } `json:"notified_ms"`
	Repeat   map[string]json.RawMessage
}

// took returns the median milliseconds of a step of the second pass.
func took(b *testing.B, results []mailResult, step string) float64 {
	ms := make([]float64, len(results))
	for i, r := range results {
		check.OK(b, json.Unmarshal(r.Repeat[step+"_ms"], &ms[i]))
	}
	return median(ms)
}

// readSteps are those of `mailbench read`, with their names in its output.
var readSteps = [][2]string{
	{"login_select", "log in and select"}, {"flags", "all flags"}, {"structure", "all envelopes and structures"}, {"headers", "some header fields of all"},
	{"download", "download all"}, {"search_subject", "search subjects"}, {"search_body", "search bodies"}, {"store", "flag 1,000"},
}

// BenchmarkMail runs mailbench against Postfix with Dovecot, and against a hosted account.
func BenchmarkMail(b *testing.B) {
	if os.Geteuid() != 0 {
		rig.Lack(b, "root, for Postfix")
	}
	rig.Need(b, "/usr/lib/dovecot/lmtp", "dovecot-lmtpd")
	port := freePort(b)
	for next := freePort(b); next != port+1; next = freePort(b) { // The peer takes two in a row.
		port = next
	}
	peerDir, peerFlags := startPeer(b, "cmd/internal/mailbench/mail-peer", port)
	s, mx, imap := newServer(b, "peer.example"), rig.FreeAddress(b), rig.FreeAddress(b)
	password := s.Umsd("user", "add", "bench", "--hosted")
	serve(b, s, "--mx", mx, "--imap", imap)

	mailbench := tool(b, "mailbench")
	measure := func(flags []string, args ...string) mailResult {
		settle(b, s)
		return rig.Only(b, rig.Decode[mailResult](b, run(b, mailbench, slices.Concat(flags, args)...)))
	}
	theirs, ours := strings.Fields(peerFlags), []string{"-smtp", mx, "-imap", imap, "-user", "bench", "-pass", password, "-rcpt", "bench@peer.example"}

	// Reading needs an inbox that holds nothing else.
	empty := megabytesIn(s.Dir)
	var theirRead, ourRead []mailResult
	for range *rounds {
		theirRead, ourRead = append(theirRead, measure(theirs, "read")), append(ourRead, measure(ours, "read"))
	}
	theirDisk, ourDisk := megabytesIn(filepath.Join(peerDir, "mail")), megabytesIn(s.Dir)-empty
	var theirRate, ourRate, theirDelay, ourDelay []float64
	for range *rounds {
		theirRate, ourRate = append(theirRate, measure(theirs, "deliver").Rate), append(ourRate, measure(ours, "deliver").Rate)
		theirDelay, ourDelay = append(theirDelay, measure(theirs, "-poll", "latency").Notified.P50), append(ourDelay, measure(ours, "latency").Notified.P50)
	}
	s.WantClean()

	record(b,
		row{"mail delivered", "a second", "Postfix + Dovecot", median(ourRate), median(theirRate), 4 * median(theirRate), true},
		row{"from sending until the client is told", "ms", "the same, polled", median(ourDelay), median(theirDelay), median(theirDelay) / 2, false})
	for _, step := range readSteps {
		r := row{work: step[1], unit: "ms", peer: "Dovecot", ours: took(b, ourRead, step[0]), theirs: took(b, theirRead, step[0])}
		if r.goal = max(r.theirs, 20); step[0] == "search_body" {
			r.goal = r.theirs / 20
		}
		record(b, r)
	}
	record(b, row{"disk for 20,000 messages", "MB", "Dovecot", ourDisk, theirDisk, 1.5 * theirDisk, false})
}

// megabytesIn counts the blocks that the files below a directory take.
func megabytesIn(dir string) (total float64) {
	const block = 512
	for _, file := range rig.FilesIn(dir) {
		total += float64(file.Sys().(*syscall.Stat_t).Blocks) * block / 1e6
	}
	return total
}

//go:build linux

package speed

import (
	"fmt"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
)

// chatResult is what is needed of chatbench's output.
type chatResult struct {
	Rate float64 `json:"deliveries_per_s"`
	P50  float64 `json:"p50_ms"`
}

// BenchmarkChat runs chatbench against ngircd, and against hosted users in one room.
func BenchmarkChat(b *testing.B) {
	const users = 110
	rig.Need(b, "/usr/sbin/ngircd", "ngircd")
	port := freePort(b)
	startPeer(b, "cmd/internal/chatbench/chat-peer", port)
	s, irc := newServer(b, "bench.example"), rig.FreeAddress(b)
	serve(b, s, "--irc", irc)
	var passwords strings.Builder
	for i := range users {
		fmt.Fprintln(&passwords, s.Umsd("user", "add", fmt.Sprint("user", i), "--hosted"))
	}
	passwordFile, chatbench := rig.WriteFile(b, "passwords", passwords.String()), tool(b, "chatbench")

	measure := func(rates, delays *[]float64, args ...string) {
		settle(b, s)
		r := rig.Only(b, rig.Decode[chatResult](b, run(b, chatbench, args...)))
		*rates, *delays = append(*rates, r.Rate), append(*delays, r.P50)
	}
	var theirRate, ourRate, theirDelay, ourDelay []float64
	for range *rounds {
		measure(&theirRate, &theirDelay, "-addr", fmt.Sprint("127.0.0.1:", port))
		measure(&ourRate, &ourDelay, "-addr", irc, "-pass-file", passwordFile, "-key", "+org")
	}
	s.WantClean()
	record(b,
		row{"chat lines delivered", "a second", "ngircd", median(ourRate), median(theirRate), median(theirRate) / 4, true},
		row{"from saying until heard", "ms", "ngircd", median(ourDelay), median(theirDelay), 3 * median(theirDelay), false})
}

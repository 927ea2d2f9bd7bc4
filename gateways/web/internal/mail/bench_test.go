package mail_test

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
	"example.org/ums/ua"
	"example.org/ums/ua/intake"
)

var largeFolder = flag.Int("messages", 100_000, "the size of the benchmark's larger inbox")

// fill imports mail with a sender for each two messages, in threads of one and of three.
func fill(t testing.TB, agent *ua.Agent, folder ua.Folder, messages int) {
	importer := check.Must(agent.Importer())(t)
	start := time.Now().Add(-time.Duration(messages+1) * time.Minute)
	for i := range messages {
		answers := ""
		if i%4 >= 2 {
			answers = fmt.Sprintf("In-Reply-To: <%d@old.example>\r\n", i-1)
		}
		mail := fmt.Sprintf("From: sender%d@old.example\r\nMessage-ID: <%d@old.example>\r\n%sSubject: Letter %d.\r\n\r\nThe text of letter %[4]d, of which a row shows the start.\r\n", i%(messages/2), i, answers, i)
		check.OK(t, importer.Add(t.Context(), intake.Message{Folder: string(folder), Received: start.Add(time.Duration(i) * time.Minute), Mail: strings.NewReader(mail)}))
	}
	check.OK(t, importer.Finish(t.Context()))
	check.OK(t, agent.Sync(t.Context()))
	check.Equal(t, "the messages", check.Must(agent.Folder(folder))(t).Messages, messages)
}

func filledSite(b *testing.B, messages int) *webtest.Client {
	agent, _, err := ua.Join(b.Context(), b.TempDir(), tatest.Start(b, "a.example").AddUser("alice"), ua.Options{DeviceName: "device"})
	check.OK(b, err)
	b.Cleanup(func() { agent.Close() })
	fill(b, agent, ua.Inbox, messages)
	return webtest.ServeAccounts(b, agent, string(agent.Address()), check.Must(agent.AddPassword("web"))(b)).LogIn()
}

// BenchmarkOpen asks two accounts for a whole page in turn, one with 1,000 messages in its
// inbox and one with many more, and reports the median of each and their ratio.
func BenchmarkOpen(b *testing.B) {
	clients := []*webtest.Client{filledSite(b, 1000), filledSite(b, *largeFolder)}
	for _, page := range []struct{ name, path string }{{"folder", link.Folder(ua.Inbox)}, {"everything", link.Home}} {
		b.Run(page.name, func(b *testing.B) {
			for _, c := range clients {
				check.Equal(b, "the rows", len(c.Get(page.path).Is(http.StatusOK).All(".mail-row")), 50)
			}
			var took [2][]time.Duration
			for b.Loop() {
				for i, c := range clients {
					start := time.Now()
					c.Get(page.path).Is(http.StatusOK)
					took[i] = append(took[i], time.Since(start))
				}
			}
			median := func(all []time.Duration) float64 { slices.Sort(all); return all[len(all)/2].Seconds() * 1000 }
			small, large := median(took[0]), median(took[1])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(small, "ms-small")
			b.ReportMetric(large, "ms-large")
			b.ReportMetric(large/small, "ratio")
		})
	}
}

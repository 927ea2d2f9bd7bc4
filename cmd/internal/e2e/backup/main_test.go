package backup

import (
	"fmt"
	"net/textproto"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

func backUp(s *rig.Server) string {
	file := filepath.Join(s.T.TempDir(), "backup")
	command := s.Start("backup", file)
	command.Exits(0)
	check.Equal(s.T, "warnings", command.Stderr.String(), "")
	return file
}

// putBack loses a server's disk and restores it. It returns what the operator is told.
func putBack(s *rig.Server, file string) string {
	s.Kill()
	check.OK(s.T, os.RemoveAll(s.Dir))
	restore := s.Feed(strings.NewReader(s.Phrase), "restore", file)
	rig.WantContains(s.T, restore.Exits(0), "restored "+s.Domain)
	return restore.Stderr.String()
}

func subjects(all []rig.Message) (found []string) {
	for _, m := range all {
		found = append(found, m.Subject)
	}
	return found
}

// inbox returns a hosted user's UIDVALIDITY, and the messages whole.
func inbox(t *testing.T, address, user, password string) (validity uint32, mail []string) {
	client := check.Must(imapclient.DialInsecure(address, nil))(t)
	defer client.Close()
	check.OK(t, client.Login(user, password).Wait())
	selected := check.Must(client.Select("INBOX", nil).Wait())(t)
	if selected.NumMessages > 0 {
		whole := &imap.FetchItemBodySection{Peek: true}
		all := imap.SeqSet{{Start: 1, Stop: selected.NumMessages}}
		for _, m := range check.Must(client.Fetch(all, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{whole}}).Collect())(t) {
			mail = append(mail, string(m.FindBodySection(whole)))
		}
	}
	return selected.UIDValidity, mail
}

func awaitCarol(t *testing.T, address, password string, count int) (validity uint32, mail []string) {
	rig.Await(t, fmt.Sprint("carol has ", count, " messages"), func() bool {
		validity, mail = inbox(t, address, "carol", password)
		return len(mail) == count
	})
	return validity, mail
}

// awaitArticles returns the lowest and highest numbers in a newsgroup, once it has so many articles.
func awaitArticles(t *testing.T, address, user, password, group string, want int) (low, high int) {
	news := check.Must(textproto.Dial("tcp", address))(t)
	defer news.Close()
	ask := func(code int, line string) (string, error) {
		check.OK(t, news.PrintfLine("%s", line))
		_, answer, err := news.ReadCodeLine(code)
		return answer, err
	}
	_, _, err := news.ReadCodeLine(200)
	check.OK(t, err)
	check.Must(ask(381, "AUTHINFO USER "+user))(t)
	check.Must(ask(281, "AUTHINFO PASS "+password))(t)
	rig.Await(t, fmt.Sprint(group, " has ", want, " articles"), func() bool {
		var count int
		answer, err := ask(211, "GROUP "+group)
		return err == nil && check.Err(fmt.Sscan(answer, &count, &low, &high)) == nil && count == want
	})
	return low, high
}

// joinByIRC has a hosted user accept an invite.
func joinByIRC(t *testing.T, address, user, password, channel, invite string) {
	chat := check.Must(textproto.Dial("tcp", address))(t)
	defer chat.Close()
	until := func(reply string) {
		for line := ""; !strings.Contains(line, " "+reply+" "); {
			line = check.Must(chat.ReadLine())(t)
		}
	}
	check.OK(t, chat.PrintfLine("PASS %s\r\nNICK %s\r\nUSER u 0 * :u", password, user))
	until("001")
	check.OK(t, chat.PrintfLine("JOIN %s %s", channel, strings.TrimSpace(invite)))
	until("366")
}

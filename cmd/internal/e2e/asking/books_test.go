package asking

import (
	"os"
	"slices"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

const books = `author,title,firstedition,price
John Steinbeck,Grapes of Wrath,true,350
John Steinbeck,Grapes of Wrath,false,12.5
John Steinbeck,Of Mice and Men,true,900
`

// grapes is the query of appendix D in Heimbigner's "Adapting Publish/Subscribe
// Middleware to Achieve Gnutella-like Functionality".
const grapes = `author = "John Steinbeck" and title = "Grapes of Wrath" and firstedition = true`

type book struct {
	Author, Title string
	FirstEdition  bool
	Price         float64
}

type bookAnswer struct {
	ID    string
	Attrs book
}

func askForBooks(d *rig.Device, query, count string) []bookAnswer {
	d.T.Helper()
	return rig.Decode[bookAnswer](d.T, d.Ums("ask", query, "--count", count, "--timeout", "2m", "--json"))
}

func TestABookIsFoundAcrossThreeServers(t *testing.T) {
	t.Parallel()
	chain := rig.NewChain(t, "a.example", "b.example", "c.example")
	alice, carol := chain[0].AddUser("alice"), chain[2].AddUser("carol")
	catalog := rig.WriteFile(t, "books.csv", books)
	offer := carol.Start("offer", "--catalog", catalog).Ready()

	answer := rig.Only(t, askForBooks(alice, grapes, "1"))
	check.Equal(t, "the answer", answer.Attrs, book{"John Steinbeck", "Grapes of Wrath", true, 350})
	check.Equal(t, "all of one author", len(askForBooks(alice, `author = "john steinbeck"`, "3")), 3)
	rig.WantContains(t, alice.Ums("ask", "price > 500", "--count", "1", "--timeout", "2m"), `title="Of Mice and Men"`)

	// A standing query gets a row that no offer covered when it was asked.
	follow := alice.Start("ask", `title contains "men" or author = "Willa Cather"`, "--follow", "--json").Ready()
	titles := func() (all []string) {
		for _, a := range rig.Decode[bookAnswer](t, follow.Stdout.String()) {
			all = append(all, a.Attrs.Title)
		}
		return all
	}
	rig.Await(t, "the first answer comes", func() bool { return len(titles()) > 0 })
	offer.Stop()
	offer = carol.Start("offer", "--catalog", catalog).Ready()
	check.OK(t, os.WriteFile(catalog, []byte(books+"Willa Cather,My Antonia,true,80\n"), 0o600))
	rig.Await(t, "the new row comes", func() bool { return slices.Contains(titles(), "My Antonia") })
	follow.Stop()
	offer.Stop()
	check.Same(t, "the answers, across a restart of the offer", titles(), []string{"Of Mice and Men", "My Antonia"})
}

func TestWrongUsageOfAskAndOffer(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t, "a.example")
	server.Serve()
	alice := server.AddUser("alice")
	for want, args := range map[string][]string{
		"price <\nums:          ^": {"ask", "price <"},
		"topic == \n":              {"offer", "--about", "topic == "},
		"add --timeout":            {"ask", grapes, "--follow", "--hurry"},
		"UTF-8":                    {"ask", grapes, "-m", "caf\xe9"},
		"goes with --catalog":      {"offer", "--dir", ".", "--dates", "dmy"},
		"not a count":              {"ask", grapes, "--count", "0"},
		"a length of time":         {"ask", grapes, "--timeout", "5"},
		"[hurry wait]":             {"ask", grapes, "--hurry", "--wait"},
		"--catalog":                {"offer"},
	} {
		p := alice.Start(args...)
		p.Fails(2, want)
	}
	p := alice.Start("ask", grapes, "--timeout", "10ms")
	check.Equal(t, "the output when nobody answers", p.Exits(0), "")
	rig.WantContains(t, p.Stderr.String(), "No answers")
	p = alice.Start("ask", grapes, "--timeout", "10ms", "-m", "Is it signed?", "--json")
	p.Fails(1, "nobody got your question")
}

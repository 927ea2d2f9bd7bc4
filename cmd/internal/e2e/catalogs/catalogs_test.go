package catalogs

import (
	"os"
	"path/filepath"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestAFileIsFetchedAcrossThreeServers(t *testing.T) {
	t.Parallel()
	chain := rig.NewChain(t, "a.example", "b.example", "c.example")
	alice, bob, carol := chain[0].AddUser("alice"), chain[1].AddUser("bob"), chain[2].AddUser("carol")
	original, copies := rig.RandomFile(t, "plan.pdf", 3*rig.Large), t.TempDir()
	check.OK(t, os.WriteFile(filepath.Join(copies, "copy.pdf"), rig.ReadFile(t, original), 0o600))
	check.OK(t, os.WriteFile(filepath.Join(copies, "empty.pdf"), nil, 0o600))
	far := carol.Start("offer", "--dir", filepath.Dir(original)).Ready()
	near := bob.Start("offer", "--dir", copies).Ready()

	ids := map[string]string{}
	type answer struct {
		ID    string
		Attrs struct{ Name string }
	}
	for _, a := range rig.Decode[answer](t, alice.Ums("ask", `ext = "pdf"`, "--count", "3", "--timeout", "2m", "--json")) {
		ids[a.Attrs.Name] = a.ID
	}
	dir := t.TempDir()
	get := func(name string, flags ...string) string {
		output := alice.Ums(append([]string{"get", ids[name], "--save", dir, "--json"}, flags...)...)
		return rig.Only(t, rig.Decode[struct{ Path string }](t, output)).Path
	}
	rig.WantSameFile(t, get("plan.pdf", "--model", "priority"), original)
	check.Equal(t, "the size of an empty file", len(rig.ReadFile(t, get("empty.pdf"))), 0)

	far.Stop()
	again := get("plan.pdf", "--model", "priority")
	check.Equal(t, "the name, from the other source", filepath.Base(again), "plan (2).pdf")
	rig.WantSameFile(t, again, original)

	near.Stop()
	gone := alice.Start("get", ids["plan.pdf"], "--save", dir)
	gone.Fails(1, "ask again")
	check.Equal(t, "files saved", len(rig.FilesIn(dir)), 3)
}

func TestAnAmbiguousCatalogueIsOfferedOnceSettled(t *testing.T) {
	t.Parallel()
	server := rig.NewServer(t, "a.example")
	server.Serve()
	alice := server.AddUser("alice")
	path := rig.WriteFile(t, "stock.csv", "\uFEFFStock\r\n\r\nTitle; Price ;Bought\r\nGerminal;12,50;01/02/2024\r\n")
	refused := alice.Start("offer", "--catalog", path)
	refused.Fails(1, `row 4: in bought, "01/02/2024" is ambiguous`)
	alice.Start("offer", "--catalog", path, "--dates", "ymd").Exits(2)

	offer := alice.Start("offer", "--catalog", path, "--dates", "dmy").Ready()
	answers := alice.Ums("ask", "bought = 2024-02-01", "--count", "1", "--timeout", "2m", "--json")
	check.Equal(t, "the price", rig.Only(t, rig.Decode[struct{ Attrs struct{ Price float64 } }](t, answers)).Attrs.Price, 12.5)
	offer.Stop()
}

package contacts_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.org/ums/gateways/web/browsertest"
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/webtest"
	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const bob = "bob@b.example"

func known(w *uatest.World) ua.Contact { return check.Must(w.Alice.KnownContact(bob))(w.Alice.T) }

// replaceServer gives b.example to another server, which has no users yet.
func replaceServer(w *uatest.World) {
	w.B.Stop()
	w.B = tatest.Start(w.Alice.T, "b.example")
	tatest.Connect(w.A, w.B)
}

func TestAddingComparingAndBlocking(t *testing.T) {
	w := uatest.NewWorld(t)
	c := webtest.Serve(w.Alice).LogIn()
	c.Get(link.Contacts).Says("No contacts yet")
	c.Shows(link.Contact(bob), w.Bob.Root().Fingerprint()).Says("Not a contact", w.Alice.Root().Fingerprint())
	check.Equal(t, "what a look leaves", known(w), ua.Contact{Address: bob})

	c.Post("/contact/add", "address", "Bob <BOB@b.example>").Says("A contact")
	c.Post("/contact/add", "address", "gone@b.example").Says("has no ums account")
	c.Post("/contact/compare", "address", bob, "fingerprint", w.Alice.Root().Fingerprint()).Is(http.StatusUnprocessableEntity).Says("someone else has that key")
	check.Equal(t, "compared after a mismatch", known(w).Compared, false)
	c.Post("/contact/compare", "address", bob, "fingerprint", strings.ToUpper(w.Bob.Root().Fingerprint())).Says("Compared")

	c.Post("/contact/block", "address", bob).Says("Unblock")
	check.Equal(t, "standing", known(w).Standing, ua.Blocked)
	c.Get(link.Contacts).Says("No contacts yet")
	c.Post("/contact/add", "address", bob, "back", "/contacts?show=blocked").Says("Nobody is blocked")
	c.Get(link.Contacts+"?q=BO").Says(bob, "Fingerprint compared")
}

func TestTheListIsPagedAndFiltered(t *testing.T) {
	w := uatest.NewWorld(t)
	for i := range 51 {
		w.Alice.OK(w.Alice.Block(keys.Address(fmt.Sprintf("user%02d@b.example", i))))
	}
	c := webtest.Serve(w.Alice).LogIn()
	c.Get("/contacts?show=blocked").Says("user49@", "1–50 of 51").Lacks("user50@")
	c.Get("/contacts?show=blocked&people=9").Says("user50@", "Previous").Lacks("user49@")
	c.Get("/contacts?show=blocked&q=r07").Says("user07@").Lacks("user08@")
}

func TestOnlyTheKeyOnThePageIsTrusted(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.OK(w.Alice.AddContact(t.Context(), bob))
	c := webtest.Serve(w.Alice).LogIn()
	c.Get(link.Contact(bob)).Lacks("Trust the new key")

	replaceServer(w)
	c.Shows(link.Contact(bob), "no longer knows them").Says("Allow ordinary mail")
	c.Post("/contact/unseal", "address", bob).Says("You have allowed ordinary mail")
	check.Equal(t, "sealed only", known(w).SealedOnly, false)

	seen := uatest.Join(t, w.B, w.B.AddUser("bob")).Root().Fingerprint()
	c.Shows(link.Contact(bob), "Their key has changed").Says(w.Bob.Root().Fingerprint(), seen)
	replaceServer(w)
	swapped := uatest.Join(t, w.B, w.B.AddUser("bob")).Root().Fingerprint()
	c.Shows(link.Contact(bob), swapped)
	c.Post("/contact/trust", "address", bob, "fingerprint", seen).Says("now shows another key")
	check.Equal(t, "the pin", known(w).Root, w.Bob.Root())
}

func TestSettlingAChangedKeyInABrowser(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.OK(w.Alice.AddContact(t.Context(), bob))
	for _, name := range []keys.Name{"carol", keys.Name(strings.Repeat("long", 12))} {
		w.Alice.OK(w.Alice.AddContact(t.Context(), uatest.Join(t, w.A, w.A.AddUser(name)).Address()))
	}
	replaceServer(w)
	newBob := uatest.Join(t, w.B, w.B.AddUser("bob"))
	newBob.Deliver("It is me", w.Alice.Addr())
	w.Alice.Has(ua.Requests, "It is me")

	tab := browsertest.Open(t, webtest.Serve(w.Alice).Link())
	tab.Go(link.Contacts)
	tab.Inspect("contacts")
	tab.Click("#changed a", bob)
	tab.Sees("h1", bob)
	check.Eventually(t, "their server answers in time", func() bool {
		tab.Reload()
		return browsertest.Eval[bool](tab, `document.querySelector("#key-title") !== null`)
	})
	tab.Inspect("changed")
	tab.Click("button", "Trust the new key")
	tab.Sees("dialog", newBob.Root().Fingerprint())
	tab.Click("dialog button", "Trust the new key")
	tab.Sees("#note", "You now trust")
	check.Equal(t, "the pin", known(w).Root, newBob.Root())
	tab.Inspect("contact")
	tab.Go(link.Contacts)
	tab.Await(`!document.querySelector("#changed")`)
}

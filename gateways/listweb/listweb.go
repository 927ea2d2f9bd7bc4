// Package listweb serves the pages of mailing lists: one to ask for a subscription,
// and those that links in a list's mail lead to.
//
// [New] returns the handler for the paths under [lists.Pages]. A GET changes
// nothing, since mail scanners open links; it shows a button that sends the POST.
package listweb

import (
	"context"
	"errors"
	"html/template"
	"net/http"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/office/lists"
)

// maxForm is ample for one address.
const maxForm = 4 << 10

// page is what every page has. Without a button, it has no form.
type page struct {
	List         keys.Address
	Text, Button string
	AsksAddress  bool
}

var layout = template.Must(template.New("page").Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>Mailing list {{.List}}</title>
<h1>Mailing list {{.List}}</h1>
<p>{{.Text}}</p>
{{- if .Button}}
<form method="post">
{{- if .AsksAddress}}
<label>Your address <input type="email" name="address" autocomplete="email" required></label>
{{- end}}
<button>{{.Button}}</button>
</form>
{{- end}}
</html>
`))

type site struct{ lists *lists.Manager }

// New returns the pages of a manager's lists.
func New(manager *lists.Manager) http.Handler {
	s, routes := site{manager}, http.NewServeMux()
	routes.Handle("GET "+lists.Pages+"{list}", view(s.offer))
	routes.Handle("POST "+lists.Pages+"{list}", view(s.ask))
	for _, command := range []lists.Command{lists.Confirm, lists.Unsubscribe} {
		path := lists.Address{List: "{list}", Command: command, Token: "{token}"}.Path()
		routes.Handle("GET "+path, personal(command, s.propose))
		routes.Handle("POST "+path, personal(command, s.redeem))
	}
	return http.MaxBytesHandler(routes, maxForm)
}

// view makes a page of one list.
type view func(*http.Request, keys.Address) (page, error)

func (v view) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	list, err := keys.ParseAddress(r.PathValue("list"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	p, err := v(r, list)
	status := http.StatusOK
	if err != nil {
		status, p = explain(err)
	}
	p.List = list
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; form-action 'self'; frame-ancestors 'none'")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = layout.Execute(w, p) // It fails only if the client has gone.
}

func explain(err error) (int, page) {
	switch {
	case errors.Is(err, wire.NotFound), errors.Is(err, wire.Closed):
		return http.StatusNotFound, page{Text: "There is no such list here."}
	case errors.Is(err, wire.Expired):
		return http.StatusGone, page{Text: "This link is no longer of use: the subscription has ended, or the request for it has expired."}
	case errors.Is(err, wire.Invalid):
		return http.StatusBadRequest, page{Text: "That is not an address. Write one like carol@example.org.", Button: "Subscribe", AsksAddress: true}
	case errors.Is(err, wire.Full), errors.Is(err, wire.TooLarge):
		return http.StatusTooManyRequests, page{Text: "The list can take no more requests for now. Try again tomorrow."}
	}
	return http.StatusServiceUnavailable, page{Text: "The server cannot do that just now. Try again later."}
}

func (s site) offer(r *http.Request, list keys.Address) (page, error) {
	found, err := s.lists.Describe(r.Context(), list)
	p := page{Text: "You will be sent a message, to confirm that the address is yours.", Button: "Subscribe", AsksAddress: true}
	if !found.Rules.OpenToAll {
		p.Text += " The list's owner then decides whether to take you on."
	}
	return p, err
}

// ask answers alike whether or not the address is subscribed.
func (s site) ask(r *http.Request, list keys.Address) (page, error) {
	address, err := wire.ParseSubscriber(r.PostFormValue("address"))
	if err == nil {
		err = s.lists.Ask(r.Context(), list, address)
	}
	return page{Text: "Unless it is subscribed already, " + address + " has been sent a request to confirm."}, err
}

func personal(command lists.Command, show func(context.Context, lists.Address) (page, error)) view {
	return func(r *http.Request, list keys.Address) (page, error) {
		return show(r.Context(), lists.Address{List: list, Command: command, Token: r.PathValue("token")})
	}
}

func (s site) propose(ctx context.Context, a lists.Address) (page, error) {
	holder, err := s.lists.Holder(ctx, a)
	if a.Command == lists.Unsubscribe {
		return page{Text: "Take " + holder.Address + " off this list?", Button: "Unsubscribe"}, err
	}
	return page{Text: "Put " + holder.Address + " on this list?", Button: "Confirm"}, err
}

// redeem needs no form and sends no redirect (RFC 8058 section 3.1).
func (s site) redeem(ctx context.Context, a lists.Address) (page, error) {
	holder, err := s.lists.Redeem(ctx, a)
	outcomes := map[wire.SubscriberState]string{
		"":              " is unsubscribed, and gets no more posts.",
		wire.Unapproved: " is confirmed, and is subscribed once the list's owner agrees.",
		wire.Subscribed: " is subscribed.",
		wire.Suspended:  " is suspended, since mail to it has bounced. Subscribe again to get posts.",
	}
	return page{Text: holder.Address + outcomes[holder.State]}, err
}

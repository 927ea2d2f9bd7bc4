package operator

import (
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/ua/steward"
)

type removalPage struct {
	steward.Removal
	Destroys []loss
	Keeps    []string
	Created  string
}

// loss is something that a removal destroys. Part says that it is one of the loss before.
type loss struct {
	Text template.HTML
	Part bool
}

var removalView = page.NewView[removalPage](templates, "removal.html")

func (v *visit) appraise() (r steward.Removal, err error) {
	r = steward.Removal{Dir: v.config.Dir, DropQueued: v.Field("drop") != ""}
	if r.Address, err = v.address(); err == nil {
		err = r.Appraise(v.Context(), v.agent)
	}
	return r, err
}

func created(r steward.Removal) string { return strconv.FormatInt(int64(r.Has.Created), 10) }

func showRemoval(v *visit) error {
	r, err := v.appraise()
	if err != nil {
		return err
	}
	destroys, keeps := r.Describe()
	shown := removalPage{Removal: r, Keeps: keeps, Created: created(r)}
	for _, line := range destroys {
		shown.Destroys = append(shown.Destroys, loss{withCommands(line), strings.HasPrefix(line, " ")})
	}
	v.still = true
	return removalView.Show(v.Visit, page.Head{Title: "Remove " + string(r.Address.Name()), Within: usersPath}, shown)
}

func removeUser(v *visit) error {
	r, err := v.appraise()
	if err != nil {
		return err
	}
	name := r.Address.Name()
	switch typed, _ := steward.Address(v.Field("typed"), v.config.Domain); {
	case typed != r.Address:
		return fmt.Errorf("nothing is removed; to go ahead, type the name %s", name)
	case v.Field("created") != created(r):
		return page.Refusef(http.StatusConflict, "nothing is removed, as %s is no longer the account that this page describes; reload it", name)
	case r.Unsent && !r.DropQueued:
		return fmt.Errorf("%s has sent mail that only the account's keys can send on; hand the account over first, or tick the box to give that mail up", name)
	}
	// The server finishes a removal whatever becomes of this request, so it is logged first.
	record(v.Visit, "remove user", about(r.Address), slog.Bool("drop_queued", r.DropQueued))
	left, err := r.Run(v.Context(), v.agent)
	if err != nil {
		return err
	}
	note := fmt.Sprintf("%s is removed.", name)
	if left.Queued > 0 {
		note += fmt.Sprintf(" The name cannot be given to a new user until %s of theirs has left the queue.", page.Count(left.Queued, "post"))
	}
	return v.Done(usersPath, note)
}

package news

import (
	"slices"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua/internal/device"
)

// poster asks for answers by mail.
const poster = "poster"

// sealFollowups returns the value of [present.FollowupField] for the names in a Followup-To.
func (all roll) sealFollowups(names []string) (string, error) {
	if len(names) == 1 && strings.EqualFold(names[0], poster) {
		return poster, nil
	}
	if len(names) > maxGroups {
		return "", wire.Invalid.Errorf("Followup-To: may have %d names at most", maxGroups)
	}
	var ids []string
	for _, name := range names {
		g, err := all.named(name)
		if err != nil {
			return "", err
		}
		ids = append(ids, g.held.ID.String())
	}
	return strings.Join(ids, " "), nil
}

// followups returns the Followup-To of an article that is in some groups and asks for
// others, or nothing if an answer belongs in just those (RFC 5536 section 3.2.6). It
// never names a group that would refuse the user, nor a digest, unless that is asked for.
func followups(s device.Tx, in []Group, asked []string) string {
	to := slices.DeleteFunc(slices.Clone(in), func(g Group) bool { return !g.Posts || g.Moderated })
	if len(asked) == 0 && len(to) == len(in) {
		return ""
	} else if len(asked) > 0 {
		links := linksOf(s)
		to = slices.DeleteFunc(rollOf(s), func(g Group) bool {
			return !g.Posts && !g.Moderated || !slices.ContainsFunc(links[g.id], func(id target.ID) bool { return slices.Contains(asked, id.String()) })
		})
	}
	if len(to) == 0 {
		return poster
	}
	return joinNames(to)
}

func joinNames(groups []Group) string {
	var names []string
	for _, g := range groups {
		names = append(names, g.Name)
	}
	return strings.Join(names, ",")
}

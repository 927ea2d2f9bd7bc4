package archive

import (
	"slices"
	"strings"

	"example.org/ums/ua"
	"example.org/ums/ua/archive/internal/maildir"
)

// gmailFolders are the labels that say where a message is, the strongest first.
var gmailFolders = []string{"Trash", "Bin", "Spam", "Drafts", "Draft", "Inbox", "Sent"}

// readLabels turns Gmail's labels into a folder and flags. A message is imported
// once, so the user's labels become keywords, but for one that names its folder.
func readLabels(labels []string, sorted bool) (folder place, flags []string) {
	var own []string
	for _, label := range labels {
		switch {
		case label == "Starred":
			flags = append(flags, string(ua.Flagged))
		case label == "Important":
			flags = append(flags, "$Important") // RFC 8457
		case label == "Drafts", label == "Draft":
			flags = append(flags, string(ua.Drafted))
		case slices.Contains([]string{"", "Unread", "Opened", "Archived"}, label):
		case slices.Contains(gmailFolders, label), strings.HasPrefix(label, "Category "):
		default:
			own = append(own, label)
		}
	}
	if !slices.Contains(labels, "Unread") {
		flags = append(flags, string(ua.Seen))
	}
	folder = place{"Archive"}
	if at := slices.IndexFunc(gmailFolders, func(name string) bool { return slices.Contains(labels, name) }); at >= 0 {
		folder = place{gmailFolders[at]}
	} else if len(own) > 0 && sorted {
		folder, own = strings.Split(own[0], "/"), own[1:]
	}
	return folder, append(flags, own...)
}

// mendFlags returns flags as ums takes them. A keyword that is no atom of IMAP is
// spelled in modified UTF-7, as Thunderbird spells its tags.
func mendFlags(flags []string) (mended []string) {
	const most, longest = 100, 255
	for _, text := range flags {
		flag, err := ua.ParseFlag(text)
		if err != nil && !strings.HasPrefix(text, `\`) {
			atom := strings.Map(func(r rune) rune {
				if strings.ContainsRune(` (){%*"\]`, r) {
					return '_'
				}
				return r
			}, maildir.EncodeName(text))
			flag, err = ua.ParseFlag(atom[:min(len(atom), longest)])
		}
		if err == nil && len(mended) < most && !slices.Contains(mended, string(flag)) {
			mended = append(mended, string(flag))
		}
	}
	return mended
}

// Package mail lists mail and everything else, and shows threads.
package mail

import (
	"embed"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/user"
)

//go:embed *.html
var templates embed.FS

// pageSize is how many rows a list shows at a time.
const pageSize = 50

// Add adds the pages.
func Add(site *user.Site) {
	site.Handle("GET /{$}", showHome)
	site.Handle("GET "+link.Search, showSearch)

	site.Handle("GET /folder", showFolder)
	site.Handle("POST /folder/read", readFolder)
	site.Handle("POST /folder/empty", emptyFolder)
	site.Handle("GET "+link.Folders, showFolders)
	site.Handle("POST /folders/make", makeFolder)
	site.Handle("POST /folders/rename", renameFolder)
	site.Handle("POST /folders/delete", deleteFolder)

	site.Handle("GET /message/{id}", showThread)
	site.Handle("GET /message/{id}/inside", showInside)
	site.Handle("POST /message/{id}/cancel", cancelSending)
	for name, act := range actions {
		site.Handle("POST /messages/"+name, act.serve)
	}
	site.Handle("POST /requests/accept", acceptSender)
	site.Handle("POST /requests/block", blockSender)
}

// Package catalogs tests offers from catalogues and folders, and ums get, on real servers.
package catalogs

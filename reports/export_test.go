package reports

// Limits that tests fill.
const (
	MaxWaitingPerTenant   = maxWaitingPerTenant
	MaxDownloadsPerTenant = maxDownloadsPerTenant
	MaxDownloads          = maxDownloads
)

package provider

import "github.com/hashicorp/terraform-plugin-framework/datasource"

// dataSources are liftoff_user_data and its twin, liftoff_sensitive_user_data.
//
// A schema cannot make sensitivity depend on an argument, and one sensitive attribute
// on the first would break each output that holds that data source as a whole.
func dataSources() []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return userData{} },
		func() datasource.DataSource { return userData{sensitive: true} },
	}
}

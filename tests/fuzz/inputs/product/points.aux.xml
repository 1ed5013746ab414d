<PAMDataset><GCPList Projection="EPSG:4326"><GCP Pixel="0" Line="0" X="1" Y="2"/><GCP Pixel="1" Line="0"/><GCP Pixel="3" Line="0"/>
<GCP Pixel="0" Line="2"/><GCP Pixel="1" Line="2"/><GCP Pixel="3" Line="2"/></GCPList>
<PAMRasterBand band="1"><Description>a/b</Description><NoDataValue>nan</NoDataValue></PAMRasterBand></PAMDataset>

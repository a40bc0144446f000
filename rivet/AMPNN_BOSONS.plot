BEGIN PLOT /AMPNN_BOSONS/xs
Title=Fiducial cross section
YLabel=$\sigma$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_BOSONS/njets
Title=Jet multiplicity
XLabel=$N_\mathrm{jets}$
YLabel=$\sigma$ [pb]
LogY=1
END PLOT

BEGIN PLOT /AMPNN_BOSONS/pt_j1
Title=Leading jet
XLabel=$p_T^{j_1}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T^{j_1}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_BOSONS/pt_j2
Title=Second jet
XLabel=$p_T^{j_2}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T^{j_2}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_BOSONS/dphi_jj
Title=Jet separation in azimuth
XLabel=$\Delta\phi_{jj}$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta\phi_{jj}$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_BOSONS/m_jj
Title=Dijet mass
XLabel=$m_{jj}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}m_{jj}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_BOSONS/pt_b1
Title=Leading boson
XLabel=$p_T^{B_1}$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T^{B_1}$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_BOSONS/y_b1
Title=Rapidity of the leading boson
XLabel=$|y^{B_1}|$
YLabel=$\mathrm{d}\sigma/\mathrm{d}|y^{B_1}|$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_BOSONS/pt_system
Title=All bosons together
XLabel=$p_T$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}p_T$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_BOSONS/m_system
Title=Mass of all bosons
XLabel=$m$ [GeV]
YLabel=$\mathrm{d}\sigma/\mathrm{d}m$ [pb/GeV]
LogX=1
LogY=1
END PLOT

BEGIN PLOT /AMPNN_BOSONS/y_j1
Title=Rapidity of the leading jet
XLabel=$|y^{j_1}|$
YLabel=$\mathrm{d}\sigma/\mathrm{d}|y^{j_1}|$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_BOSONS/dr_j1_b1
Title=Leading jet from the leading boson
XLabel=$\Delta R_{j_1 B_1}$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta R_{j_1 B_1}$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_BOSONS/dy_jj
Title=Jet separation in rapidity
XLabel=$\Delta y_{jj}$
YLabel=$\mathrm{d}\sigma/\mathrm{d}\Delta y_{jj}$ [pb]
LogY=0
END PLOT
